#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("import"), |input: &[u8]| {
    _ = fogline_fuzz::stored::import(input);
});
