//! Build script of each function family: a new source file must reach `automod`.

fn main() {
    println!("cargo::rerun-if-changed=src");
}
