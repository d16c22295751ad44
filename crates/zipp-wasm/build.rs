//! Sets the module's maximum memory and its stack size.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg=--max-memory={}", 2_u64 << 30);
        println!("cargo::rustc-link-arg=-zstack-size={}", 2 << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}
