#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("accounts"), |input: &[u8]| {
    _ = fogline_fuzz::accounts::accounts(input);
});
