#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("frames"), |input: &[u8]| {
    _ = fogline_fuzz::frames::frames(input);
});
