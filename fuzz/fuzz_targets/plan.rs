#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| ap_fuzz::check_planning(input));
