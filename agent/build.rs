fn main() {
    // The JVM unloads a library whose attach fails, even while its callbacks are registered.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
