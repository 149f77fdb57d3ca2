#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("scenario"), |input: &[u8]| {
    _ = fogline_fuzz::texts::scenario(input);
});
