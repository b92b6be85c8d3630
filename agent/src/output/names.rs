//! The names of a log's files.

use crate::jvm::clock;
use std::path::{Path, PathBuf};

/// Fills in `%p` and `%t`. The time is the JVM's start, in UTC like the header's.
pub fn expand(pattern: &str) -> String {
    let name = pattern.replace("%p", &std::process::id().to_string());
    name.replace("%t", &clock::wall_time_at_origin().0.strftime("%Y-%m-%d_%H-%M-%S").to_string())
}

/// `gc.log.0` is the newest rotated file of `gc.log`.
pub fn rotated(path: &Path, age: u32) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{age}"));
    name.into()
}

/// `gc-1.log` is the first name beside `gc.log`. No `gc.log*` matches it, so two JVMs' files do not mix.
pub fn beside(path: &Path, number: u32) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_goes_before_the_extension_and_an_age_after_it() {
        for (name, expected) in [("/a.b/gc.log", "/a.b/gc-2.log.0"), ("gc", "gc-2.0"), (".gc", ".gc-2.0")] {
            assert_eq!(rotated(&beside(Path::new(name), 2), 0), Path::new(expected));
        }
    }
}
