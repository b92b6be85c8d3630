/// By this name a second copy of the library finds the first. Every release must keep it.
const SONAME: &str = "libjvmpulse-agent.so";

fn main() {
    // The JVM unloads a library whose attach fails, even while its callbacks are registered.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");
    println!("cargo::rustc-env=JVMPULSE_SONAME={SONAME}");
    println!("cargo::rerun-if-changed=build.rs");
}
