//! A toy VM, so that Gantry's compiler can be run and tested without Ruby.
//!
//! Programs are text. Instructions have YARV's names and are separated by newlines or semicolons:
//!
//! ```text
//! # Parameters, then other locals. Without `Class#`, a method belongs to Object.
//! def Integer#distance other | difference
//!   putself; getlocal other; send - fixnum fixnum; setlocal difference
//!   getlocal difference; putobject 0; send < fixnum fixnum; branchif negative
//!   getlocal difference; leave
//! negative:
//!   getlocal difference; send -@ fixnum; leave
//! ```
//!
//! A body that starts with `captured` keeps its locals in its environment, as if a Proc had captured them.
//!
//! A `send` carries its own profile: what was seen as the receiver, then as each argument. That is a kind such as
//! `fixnum`, a class such as `Circle`, or several joined by `|`. Classes have no ancestors, and the core library's
//! methods are those that the compiler has a builtin description for.

#![forbid(unsafe_code)]

mod assembler;
mod names;
mod pipeline;
mod vm;

pub use assembler::ToyMethod;
pub use pipeline::compile;
pub use vm::ToyVm;
