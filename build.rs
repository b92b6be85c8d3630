//! Builds the agent and the Java API, so that the tool can carry them inside.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    embed("JVMPULSE_AGENT", &build_agent(&out));
    embed("JVMPULSE_JAR", &build_jar(&out));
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

fn build_jar(out: &Path) -> PathBuf {
    const PACKAGE: &str = "java-api/src/jvmpulse";
    println!("cargo::rerun-if-changed={PACKAGE}");
    let (classes, manifest, jar) = (out.join("classes"), out.join("manifest"), out.join("jvmpulse.jar"));
    let _ = fs::remove_dir_all(&classes);
    fs::create_dir(&classes).expect("OUT_DIR is writable");
    let sources =
        fs::read_dir(PACKAGE).expect("the API has sources").map(|entry| entry.expect("a source").path());
    // JDK 8's javac has no `--release`, and needs none.
    let has_release = jdk_tool("javac").args(["--release", "8", "-version"]).output();
    let release = has_release.is_ok_and(|output| output.status.success()).then_some("--release=8");
    run(jdk_tool("javac")
        .args(release)
        .args(["-g", "-encoding", "UTF-8", "-Xlint:all,-options", "-d"])
        .arg(&classes)
        .args(sources.filter(|source| source.extension().is_some_and(|extension| extension == "java"))));
    let attributes =
        format!("Automatic-Module-Name: jvmpulse\nImplementation-Version: {}\n", env!("CARGO_PKG_VERSION"));
    fs::write(&manifest, attributes).expect("OUT_DIR is writable");
    run(jdk_tool("jar").arg("cfm").args([&jar, &manifest]).arg("-C").arg(&classes).arg("."));
    jar
}

/// The tool at `JAVA_HOME` if that is a JDK, or else the one on the path.
fn jdk_tool(name: &str) -> Command {
    let at_home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin").join(name));
    let mut tool = Command::new(at_home.filter(|tool| tool.exists()).unwrap_or(name.into()));
    // It may name the very agent that is being built.
    tool.env_remove("JAVA_TOOL_OPTIONS");
    tool
}

fn run(command: &mut Command) {
    let tool = command.get_program().display().to_string();
    let status = command.status().unwrap_or_else(|error| {
        panic!("cannot run {tool} ({error}): install a JDK, and put it on the path or set JAVA_HOME")
    });
    assert!(status.success(), "{tool} failed");
}
