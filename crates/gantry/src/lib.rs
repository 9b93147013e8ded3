//! The library that Ruby loads: it decides what to compile and when, keeps compiled code valid, and serves that code
//! while it runs.

mod assumptions;
mod code;
mod codegen;
mod compile;
mod entry;
mod exits;
mod hooks;
mod jit;
mod learning;
mod oracle;
mod profiling;
mod regexps;
mod ruby_api;
mod runtime;
mod sampled;
mod samples;
mod stale;
mod stats;
mod twins;
mod unit;
mod version;
mod weak_code;
mod worker;
mod yields;
