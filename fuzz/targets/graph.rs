#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pixgraph_tests::fuzz::graph(bytes);
});
