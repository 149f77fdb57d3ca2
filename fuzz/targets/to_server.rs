#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("to_server"), |input: &[u8]| {
    _ = fogline_fuzz::messages::to_server(input);
});
