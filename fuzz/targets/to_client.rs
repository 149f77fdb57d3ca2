#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("to_client"), |input: &[u8]| {
    _ = fogline_fuzz::messages::to_client(input);
});
