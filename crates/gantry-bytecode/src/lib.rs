//! YARV as plain data: instructions, iseqs, profiles, and the trait through which the compiler asks about the VM.
//!
//! Nothing here reads CRuby's memory. Objects appear only as opaque [`Value`]s.

#![forbid(unsafe_code)]

mod call;
mod iseq;
mod layout;
mod method;
mod opcode;
mod pattern;
mod profile;
mod value;
mod vm;

pub use call::*;
pub use iseq::*;
pub use layout::*;
pub use method::*;
pub use opcode::*;
pub use pattern::*;
pub use profile::*;
pub use value::*;
pub use vm::*;
