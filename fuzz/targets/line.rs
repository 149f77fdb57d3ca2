#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("line"), |input: &[u8]| {
    _ = fogline_fuzz::lines::line(input);
});
