#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pixgraph_tests::fuzz::list_file(bytes);
});
