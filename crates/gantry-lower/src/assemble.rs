//! Running Cranelift, and collecting what it produces.

use crate::lowering::Lowering;
use crate::{Environment, ExitTable, Identity, Trampoline};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName, UserExternalName};
use cranelift_codegen::isa::unwind::UnwindInfo;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenResult, Context, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use gantry_hir::{Cfg, Function, IntOp, Op};

/// Configures a target for Gantry's code.
pub fn isa(target: isa::Builder, verify: bool, unwind_info: bool) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let choices = [
        ("enable_pinned_reg", true),
        ("preserve_frame_pointers", true),
        ("enable_verifier", verify),
        ("unwind_info", unwind_info),
    ];
    let choices = choices.map(|(name, is_on)| (name, if is_on { "true" } else { "false" }));
    for (name, value) in choices.into_iter().chain([("opt_level", "none"), ("log2_min_function_alignment", "4")]) {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    target.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u32,
    pub kind: Reloc,
    pub addend: i64,
    /// `None` for the function's own start.
    pub target: Option<u64>,
}

/// Machine code that is ready to be installed.
#[derive(Debug, Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub alignment: u32,
    pub relocations: Vec<Relocation>,
    /// The offsets of the checkpoints' calls, with the no-ops that stand in for them while the code is valid.
    pub checkpoints: Vec<(u32, Vec<u8>)>,
    /// The machine stack that one activation takes.
    pub frame_bytes: u32,
    pub unwind_info: Option<UnwindInfo>,
    pub exits: ExitTable,
    /// Cranelift IR and assembly, if asked for.
    pub listings: Option<(String, String)>,
}

/// Reuses Cranelift's buffers from one function to the next.
pub struct Assembler {
    isa: OwnedTargetIsa,
    context: Context,
    frontend: FunctionBuilderContext,
}

/// Addresses stand in for names; zero is the function itself.
pub(crate) fn external_name(function: &mut ir::Function, address: u64) -> ExternalName {
    let name = UserExternalName::new((address >> 32) as u32, address as u32);
    ExternalName::user(function.declare_imported_user_function(name))
}

/// Cranelift's optimizer adds half to its time, which shows only in loops, recursion and divisions by a constant.
fn repays_optimizing(hir: &Function) -> bool {
    let divides = |op| matches!(op, Op::Int(IntOp::Div | IntOp::Mod | IntOp::UnsignedDiv | IntOp::UnsignedMod));
    hir.is_frameless || hir.insns.values().any(|insn| divides(insn.op)) || !Cfg::new(hir).loops().is_empty()
}

impl Assembler {
    pub fn new(isa: OwnedTargetIsa) -> Self {
        Self { isa, context: Context::new(), frontend: FunctionBuilderContext::new() }
    }

    pub fn function(
        &mut self,
        hir: &Function,
        environment: &Environment,
        identity: Identity,
        lists: bool,
    ) -> Result<Code, String> {
        self.assemble(lists, repays_optimizing(hir), |builder| Lowering::run(builder, hir, environment, identity))
    }

    pub fn trampoline(&mut self, trampoline: Trampoline) -> Result<Code, String> {
        self.plain(false, |builder| trampoline.emit(builder))
    }

    /// A function that has no side exits.
    pub fn plain(&mut self, lists: bool, emit: impl FnOnce(&mut FunctionBuilder<'_>)) -> Result<Code, String> {
        self.assemble(lists, true, |builder| {
            emit(builder);
            ExitTable::default()
        })
    }

    fn optimize(&mut self) -> CodegenResult<()> {
        let control = &mut ControlPlane::default();
        self.context.optimize(&*self.isa, control)?;
        self.context.egraph_pass(&*self.isa, control)
    }

    fn assemble(
        &mut self,
        lists: bool,
        optimizes: bool,
        emit: impl FnOnce(&mut FunctionBuilder<'_>) -> ExitTable,
    ) -> Result<Code, String> {
        self.context.clear();
        self.context.set_disasm(lists);
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.frontend);
        let exits = emit(&mut builder);
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());
        let clif = lists.then(|| self.context.func.display().to_string());
        if optimizes {
            self.optimize().map_err(|error| format!("{error:?}"))?;
        }
        self.context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| format!("{:?}", error.inner))?;

        let compiled = self.context.compiled_code().expect("just compiled");
        let (buffer, names) = (&compiled.buffer, self.context.func.params.user_named_funcs());
        let relocations = buffer.relocs().iter().map(|reloc| match reloc.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                let address = u64::from(names[name].namespace) << 32 | u64::from(names[name].index);
                Ok(Relocation {
                    offset: reloc.offset,
                    kind: reloc.kind,
                    addend: reloc.addend,
                    target: (address != 0).then_some(address),
                })
            }
            ref other => Err(format!("this processor needs a library call: {other:?}")),
        });
        let nop = |length: u32| buffer.nop_units.iter().find(|nop| nop.len() == length as usize).cloned();
        let checkpoints = buffer.patchable_call_sites().map(|site| Some((site.ret_addr - site.len, nop(site.len)?)));
        Ok(Code {
            bytes: buffer.data().to_vec(),
            alignment: buffer.alignment.max(16),
            relocations: relocations.collect::<Result<_, _>>()?,
            checkpoints: checkpoints.collect::<Option<_>>().ok_or("no no-op fits a call")?,
            frame_bytes: buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset) + 16,
            unwind_info: compiled.create_unwind_info(&*self.isa).map_err(|error| error.to_string())?,
            exits,
            listings: clif.zip(compiled.vcode.clone()),
        })
    }
}
