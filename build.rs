//! Builds the agent, so that the tool can carry it inside.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    embed("JVMPULSE_AGENT", &build_agent(&out));
}

/// Tells the tool where a file is, and a hash of it that names the folder to unpack it in.
fn embed(variable: &str, file: &Path) {
    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(file).expect("the file was built"));
    println!("cargo::rustc-env={variable}={}", file.display());
    println!("cargo::rustc-env={variable}_KEY={:016x}", hasher.finish());
}

fn build_agent(out: &Path) -> PathBuf {
    for input in ["agent", "core/src", "core/Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let profile = if env::var("PROFILE").as_deref() == Ok("release") { "release" } else { "checked" };
    let target = env::var("TARGET").expect("cargo sets TARGET");
    // The outer cargo holds the lock on its own target folder. One folder serves build, check and test alike.
    let target_dir = out.ancestors().nth(3).expect("OUT_DIR is PROFILE/build/PACKAGE/out").join("embedded");
    let status = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .args(["build", "--locked", "--package", "jvmpulse-agent", "--profile", profile, "--target", &target])
        .arg("--target-dir")
        .arg(&target_dir)
        // Under clippy, this would lint the agent in place of building it.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo runs");
    assert!(status.success(), "the agent did not build");
    let agent = out.join("libagent.so");
    fs::copy(target_dir.join(target).join(profile).join("libagent.so"), &agent).expect("the agent was built");
    agent
}
