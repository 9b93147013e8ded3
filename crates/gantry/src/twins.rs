//! Loads the Ruby twins of C iterators, and gives the interpreter their primitives.

use crate::runtime::collections;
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
    gantry_cruby::array_with_capacity(number(capacity) as usize)
}

extern "C" fn push(_: Context, _: Value, _: Value, array: Value, element: Value) -> Value {
    gantry_cruby::push(array, element)
}

extern "C" fn begin_iteration(_: Context, hash: Value, _: Value) -> Value {
    collections::hash_begin_iteration(hash)
}

extern "C" fn end_iteration(_: Context, hash: Value, _: Value, has_begun: Value) -> Value {
    collections::hash_end_iteration(hash, has_begun)
}

extern "C" fn next_place(_: Context, hash: Value, _: Value, place: Value) -> Value {
    collections::hash_next_place(hash, place)
}

extern "C" fn entry_part(_: Context, hash: Value, _: Value, place: Value, part: Value) -> Value {
    collections::hash_entry_part(hash, place, part)
}

/// Turns the calls in `body` and its clauses into primitives. `None` if one is not the plain call of a primitive.
fn link(body: IseqRef, primitives: &'static [(&CStr, Primitive)]) -> Option<()> {
    body.hide_from_tracing(None);
    for (insn, _) in
        body.scan().filter(|(insn, _)| insn.opcode.call_operand().is_some() && insn.opcode != Opcode::InvokeBlock)
    {
        let name =
            (insn.opcode == Opcode::SendWithoutBlock).then(|| name_of(CallData(insn.operands[0]).summary().0))?;
        let (_, primitive) = primitives.iter().find(|(known, _)| known.to_bytes() == name.as_bytes())?;
        body.rewrite(insn.pc, Opcode::InvokeBuiltin, &[std::ptr::from_ref(primitive) as u64]);
    }
    body.decode().children().try_for_each(|clause| link(IseqRef(clause), primitives))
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
        let functions: [(&CStr, *const (), i32); 11] = [
            (c"__length", length as _, 1),
            (c"__at", at as _, 2),
            (c"__at_or_nil", at as _, 2),
            (c"__less", less as _, 3),
            (c"__add", add as _, 3),
            (c"__new_array", new_array as _, 2),
            (c"__push", push as _, 3),
            (c"__begin_iteration", begin_iteration as _, 1),
            (c"__end_iteration", end_iteration as _, 2),
            (c"__next_place", next_place as _, 2),
            (c"__entry_part", entry_part as _, 3),
        ];
        let describe = |(name, function, argc): (&'static CStr, _, _)| {
            (name, Primitive { function, argc, index: 0, name: name.as_ptr() })
        };
        let primitives = &*Vec::from(functions.map(describe)).leak();
        without_gc(|| {
            let mut bodies = FxHashMap::default();
            for body in methods(compile(include_str!("twins.rb"))) {
                api::rb_gc_register_mark_object(body.0);
                link(body, primitives)?;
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
