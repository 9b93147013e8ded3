//! Loads the Ruby twins of C iterators, and gives the interpreter their primitives.

use gantry_bytecode::{Opcode, Value};
use gantry_cruby::{CallData, Context, IseqRef, api, elements, intern, name_of, new_string, without_gc};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_char};

/// `rb_builtin_function`.
#[repr(C)]
struct Primitive {
    function: *const (),
    argc: i32,
    index: i32,
    name: *const c_char,
}

fn number(value: Value) -> i64 {
    value.as_fixnum().expect("twins count with fixnums")
}

// Each gets the frame's `self`, and then the receiver of the call that it replaces, which is the same.
extern "C" fn length(_: Context, array: Value, _: Value) -> Value {
    Value::fixnum(elements(array).len() as i64)
}

extern "C" fn at(_: Context, array: Value, _: Value, index: Value) -> Value {
    elements(array).get(number(index) as usize).copied().unwrap_or(Value::NIL)
}

extern "C" fn less(_: Context, _: Value, _: Value, a: Value, b: Value) -> Value {
    Value::boolean(number(a) < number(b))
}

extern "C" fn add(_: Context, _: Value, _: Value, a: Value, b: Value) -> Value {
    Value::fixnum(number(a) + number(b))
}

extern "C" fn new_array(_: Context, _: Value, _: Value, capacity: Value) -> Value {
    api::rb_ary_new_capa(number(capacity))
}

extern "C" fn push(_: Context, _: Value, _: Value, array: Value, element: Value) -> Value {
    api::rb_ary_push(array, element)
}

pub struct Twins {
    bodies: FxHashMap<String, IseqRef>,
    /// The binary form of a file that defines one empty method.
    empty_method: &'static [u8],
}

fn compile(source: &str) -> IseqRef {
    let args = [new_string(source), new_string("<internal:gantry>")];
    IseqRef(api::rb_iseqw_to_iseq(api::rb_funcallv(api::Symbol::rb_cISeq.value(), intern("compile"), 2, args.as_ptr())))
}

fn methods(file: IseqRef) -> impl Iterator<Item = IseqRef> {
    file.scan().filter(|(insn, _)| insn.opcode == Opcode::DefineMethod).map(|(insn, _)| IseqRef(insn.value(1)))
}

impl Twins {
    /// `None` if the program has set compile options under which the twins cannot be prepared.
    pub fn compile() -> Option<Self> {
        let functions: [(&CStr, *const (), i32); 7] = [
            (c"__length", length as _, 1),
            (c"__at", at as _, 2),
            (c"__at_or_nil", at as _, 2),
            (c"__less", less as _, 3),
            (c"__add", add as _, 3),
            (c"__new_array", new_array as _, 2),
            (c"__push", push as _, 3),
        ];
        let primitives = Vec::from(functions.map(|(name, function, argc)| Primitive {
            function,
            argc,
            index: 0,
            name: name.as_ptr(),
        }))
        .leak();
        without_gc(|| {
            let mut bodies = FxHashMap::default();
            for body in methods(compile(include_str!("twins.rb"))) {
                api::rb_gc_register_mark_object(body.0);
                body.hide_from_tracing(None);
                for (insn, _) in body
                    .scan()
                    .filter(|(insn, _)| insn.opcode.call_operand().is_some() && insn.opcode != Opcode::InvokeBlock)
                {
                    let name = (insn.opcode == Opcode::SendWithoutBlock)
                        .then(|| name_of(CallData(insn.operands[0]).summary().0))?;
                    let index = functions.iter().position(|(known, ..)| known.to_bytes() == name.as_bytes())?;
                    body.rewrite(insn.pc, Opcode::InvokeBuiltin, &[(&raw const primitives[index]) as u64]);
                }
                bodies.insert(body.label(), body);
            }
            let binary = api::rb_iseq_ibf_dump(compile("def outer = nil").0, Value::NIL);
            Some(Self { bodies, empty_method: gantry_cruby::bytes(binary).to_vec().leak() })
        })
    }

    pub fn find(&self, name: &str) -> Option<IseqRef> {
        self.bodies.get(name).copied()
    }

    /// A backtrace drops a core Ruby frame whose caller is another, and shows a C frame at its caller's line. So the
    /// outer of two twins must be a body of its own that claims the caller's file and line.
    pub fn outer(&self, caller: IseqRef, pc: u32) -> IseqRef {
        let file = IseqRef(api::rb_iseq_ibf_load_bytes(self.empty_method.as_ptr(), self.empty_method.len()));
        let body = methods(file).next().expect("the file defines a method");
        api::rb_iseq_pathobj_set(body.0, api::rb_iseq_path(caller.0), api::rb_iseq_realpath(caller.0));
        body.hide_from_tracing(Some(caller.line_at(pc)));
        body
    }
}
