//! What the fuzz targets share. Their bodies are in src/fuzzing.rs, which can reach the library's insides.

/// Fuzzes the entry point of this name, on one thread so that an input's coverage repeats.
#[macro_export]
macro_rules! target {
    ($entry:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
            |bytes: &[u8]| profport::fuzzing::$entry(bytes)
        );
    };
}
