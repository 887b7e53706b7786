#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| ap_fuzz::check_reading(text, Some(ap::Format::Ap)));
