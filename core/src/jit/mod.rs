//! What HotSpot says about its compilers, read and joined up.

mod ledger;
mod lines;
mod memstat;

pub use ledger::{Ledger, Timing};
pub use memstat::{Peak, peaks};

/// Turns `java/util/Map$Entry` into what `Class.getName` gives, also for a hidden class.
pub fn class_name(internal: &str) -> String {
    let mut name = internal.replace('/', ".");
    let is_address =
        |digits: &str| digits.len() >= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    if let Some(plus) = name.rfind('+')
        && name[plus..].strip_prefix("+0x").is_some_and(is_address)
    {
        name.replace_range(plus..=plus, "/");
    }
    name
}

/// How asking this JVM for CompiledMethodLoad can crash it, if it can: it may free code whose event is still
/// queued. `version` is HotSpot's own, such as `25.372-b07` or `11.0.9.1+1`.
pub fn load_event_crash(release: u32, version: &str) -> Option<&'static str> {
    let is_before = |position: usize, fixed: u32| {
        let number = version.split(['.', '-', '+']).nth(position).and_then(|number| number.parse().ok());
        number.is_none_or(|number: u32| number < fixed)
    };
    match release {
        8 if is_before(1, 382) => {
            Some("before update 382, JDK 8 can crash while it reports one (JDK-8305165)")
        }
        11 if !is_before(2, 10) => None,
        9..=13 => Some("JDK 9 to 13, except 11 from 11.0.10, can crash while they report one (JDK-8173361)"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn class_names_are_those_of_class_get_name() {
        assert_eq!(class_name("java/util/Map$Entry"), "java.util.Map$Entry");
        assert_eq!(class_name("a/B$$Lambda+0x00007f1c2c000a08"), "a.B$$Lambda/0x00007f1c2c000a08");
        assert_eq!(class_name("a/C++0x"), "a.C++0x");
    }

    #[test]
    fn only_jvms_that_may_free_queued_code_are_spared_the_load_event() {
        let can_crash = |(release, version)| load_event_crash(release, version).is_some();
        let old = [(8, "25.372-b07"), (8, "25.71-b00"), (11, "11+28"), (11, "11.0.9.1+1"), (12, "12.0.2+10")];
        let fixed = [(8, "25.382-b05"), (11, "11.0.10+9"), (11, "11.0.30-internal+0"), (25, "25.0.2+10")];
        assert_eq!((old.map(can_crash), fixed.map(can_crash)), ([true; 5], [false; 4]));
    }
}
