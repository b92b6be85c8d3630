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

/// Whether asking this JVM for CompiledMethodLoad can crash it: JDK 8 before update 382 may free code whose
/// event is still queued (JDK-8305165). `version` is HotSpot's own, such as `25.372-b07`.
pub fn load_event_can_crash(release: u32, version: &str) -> bool {
    let update = version.split(['.', '-']).nth(1).and_then(|update| update.parse::<u32>().ok());
    release == 8 && update.is_none_or(|update| update < 382)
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
    fn only_jdk_8_before_update_382_is_spared_the_load_event() {
        assert!(load_event_can_crash(8, "25.372-b07"));
        assert!(load_event_can_crash(8, "25.71-b00"));
        assert!(!load_event_can_crash(8, "25.382-b05"));
        assert!(!load_event_can_crash(25, "25.0.2+10"));
    }
}
