//! `include/pml.h` is what cbindgen makes of the source. `cargo xtask header` runs this test with
//! `PML_WRITE_HEADER` set, which saves building cbindgen a second time.

#[test]
fn the_header_is_up_to_date() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    let mut bytes = Vec::new();
    bindings.unwrap().write(&mut bytes);
    let fresh = String::from_utf8(bytes).unwrap().replace("const char * ", "const char *");
    let is_current = || std::fs::read_to_string("include/pml.h").unwrap() == fresh;
    if std::env::var_os("PML_WRITE_HEADER").is_some() && !is_current() {
        std::fs::write("include/pml.h", &fresh).unwrap();
    }
    assert!(is_current(), "include/pml.h is stale; run `cargo xtask header`");
}
