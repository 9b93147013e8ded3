//! Loads the Ruby twins of C iterators.

mod primitives;
mod symbol_yields;

pub use symbol_yields::{is_twin, yield_as_c};

use gantry_bytecode::{Iseq, Method, MethodBody, Opcode, Value};
use gantry_cruby::{CallData, IseqRef, api, intern, name_of, new_string, without_gc};
use rustc_hash::FxHashMap;

pub struct Twins {
    shared: FxHashMap<String, IseqRef>,
    /// Of all twins, for making copies.
    binaries: FxHashMap<String, Vec<u8>>,
}

fn compile(source: &str) -> IseqRef {
    let args = [new_string(source), new_string("<internal:gantry>")];
    IseqRef(api::rb_iseqw_to_iseq(api::rb_funcallv(api::Symbol::rb_cISeq.value(), intern("compile"), 2, args.as_ptr())))
}

fn methods(file: IseqRef) -> impl Iterator<Item = IseqRef> {
    file.scan().filter(|(insn, _)| insn.opcode == Opcode::DefineMethod).map(|(insn, _)| IseqRef(insn.value(1)))
}

/// Turns the `__name` calls in `body` and its clauses into primitives, and hides the code from tracing.
fn link(body: IseqRef, line: Option<u32>) -> Option<()> {
    body.hide_from_tracing(line);
    for (insn, _) in body.scan().filter(|(insn, _)| matches!(insn.opcode, Opcode::Send | Opcode::SendWithoutBlock)) {
        (insn.opcode == Opcode::SendWithoutBlock).then_some(())?;
        if let Some(primitive) = primitives::find(&name_of(CallData(insn.operands[0]).summary().0)) {
            body.rewrite(insn.pc, Opcode::InvokeBuiltin, &[primitive]);
        }
    }
    body.decode().children().try_for_each(|clause| link(IseqRef(clause), line))
}

/// Changes only what the interpreter runs, so `twin` stays as it is for the compiler.
pub fn link_symbol_yields(twin: &Iseq) {
    for insn in twin.insns.iter().filter(|insn| insn.opcode == Opcode::InvokeBlock) {
        let primitive = insn.call.as_ref().and_then(|call| primitives::find(&format!("__yield_{}", call.argc)));
        let primitive = primitive.expect("a twin yields one or two values");
        IseqRef(twin.handle).rewrite(insn.pc, Opcode::InvokeBuiltin, &[primitive]);
    }
}

impl Twins {
    /// `None` if the program has set compile options under which the twins cannot be prepared.
    pub fn compile() -> Option<Self> {
        let prepare = |body: IseqRef| {
            api::rb_gc_register_mark_object(body.0);
            link(body, None).map(|()| (body.label(), body))
        };
        let dump =
            |body: IseqRef| (body.label(), gantry_cruby::bytes(api::rb_iseq_ibf_dump(body.0, Value::NIL)).to_vec());
        without_gc(|| {
            let [shared, own] = [include_str!("shared.rb"), include_str!("own.rb")].map(compile);
            let binaries = methods(shared).chain(methods(own)).map(dump).collect();
            Some(Self { binaries, shared: methods(shared).map(prepare).collect::<Option<_>>()? })
        })
    }

    /// The twin that stands for `method`, called by `caller` at `pc`. One that yields to a Symbol calls other methods.
    pub fn find(
        &self,
        name: &str,
        method: Method,
        (caller, pc): (IseqRef, u32),
        yields_to_symbol: bool,
    ) -> Option<IseqRef> {
        if let Some(&shared) = self.shared.get(name).filter(|_| !yields_to_symbol) {
            return Some(shared);
        }
        let binary = self.binaries.get(name)?;
        let body = IseqRef(api::rb_iseq_ibf_load_bytes(binary.as_ptr(), binary.len()));
        // A core method that is written in Ruby hides the C methods that it calls, and so must its twin.
        if !matches!(method.body, MethodBody::Ruby { .. }) {
            api::rb_iseq_pathobj_set(body.0, api::rb_iseq_path(caller.0), api::rb_iseq_realpath(caller.0));
        }
        link(body, Some(caller.line_at(pc))).map(|()| body)
    }
}
