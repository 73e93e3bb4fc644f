//! Names the shared library, so that a program looks for it by that name, and not by the path it was linked with.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libpixgraph.so"),
        Ok("macos") => {
            println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libpixgraph.dylib")
        }
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
