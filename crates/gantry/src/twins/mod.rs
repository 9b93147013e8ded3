//! Loads the Ruby twins of C iterators.

mod primitives;

use gantry_bytecode::{Method, MethodBody, Opcode, Value};
use gantry_cruby::{CallData, IseqRef, api, intern, name_of, new_string, without_gc};
use rustc_hash::FxHashMap;

pub struct Twins {
    shared: FxHashMap<String, IseqRef>,
    /// The binary form of a file that defines just that twin.
    own: FxHashMap<String, Vec<u8>>,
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

impl Twins {
    /// `None` if the program has set compile options under which the twins cannot be prepared.
    pub fn compile() -> Option<Self> {
        let prepare = |body: IseqRef| {
            api::rb_gc_register_mark_object(body.0);
            link(body, None).map(|()| (body.label(), body))
        };
        let dump = |source: &str| {
            let file = compile(source);
            Some((
                methods(file).next()?.label(),
                gantry_cruby::bytes(api::rb_iseq_ibf_dump(file.0, Value::NIL)).to_vec(),
            ))
        };
        without_gc(|| {
            let shared = methods(compile(include_str!("shared.rb"))).map(prepare).collect::<Option<_>>()?;
            Some(Self { shared, own: include_str!("own.rb").split("\n\n").skip(1).filter_map(dump).collect() })
        })
    }

    /// The twin that stands for `method`, called by `caller` at `pc`.
    pub fn find(&self, name: &str, method: Method, caller: IseqRef, pc: u32) -> Option<IseqRef> {
        let Some(binary) = self.own.get(name) else { return self.shared.get(name).copied() };
        let body = methods(IseqRef(api::rb_iseq_ibf_load_bytes(binary.as_ptr(), binary.len()))).next()?;
        // A core method that is written in Ruby hides the C methods that it calls, and so must its twin.
        if !matches!(method.body, MethodBody::Ruby { .. }) {
            api::rb_iseq_pathobj_set(body.0, api::rb_iseq_path(caller.0), api::rb_iseq_realpath(caller.0));
        }
        link(body, Some(caller.line_at(pc))).map(|()| body)
    }
}
