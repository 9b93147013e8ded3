//! The small functions between compiled code and the runtime.

use crate::calls::{ruby_signature, signature};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, TrapCode};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trampoline {
    /// A C function `(context, code, self, descriptor, link, parameter array)` that calls compiled code.
    Enter { params: usize },
    /// Stands in for compiled code, and calls `target(context, self, descriptor, link, parameter array)`.
    Stub { params: usize, target: u64 },
    /// Called as `(function, a, b)`, calls `function(context, a, b)` and keeps every register.
    ColdCall,
    /// Called as `(result)` from an activated checkpoint, calls `target(context, result)`, which does not return.
    Checkpoint { target: u64 },
}

fn call(builder: &mut FunctionBuilder<'_>, function: ir::Value, args: &[ir::Value]) -> ir::Value {
    let signature = builder.import_signature(signature(CallConv::SystemV, args.len(), true));
    let call = builder.ins().call_indirect(signature, function, args);
    builder.inst_results(call)[0]
}

impl Trampoline {
    pub(crate) fn emit(self, builder: &mut FunctionBuilder<'_>) {
        builder.func.signature = match self {
            Self::Enter { .. } => signature(CallConv::SystemV, 6, true),
            Self::Stub { params, .. } => ruby_signature(params),
            Self::ColdCall => signature(CallConv::PreserveAll, 3, false),
            Self::Checkpoint { .. } => signature(CallConv::PreserveAll, 1, false),
        };
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let args = builder.block_params(entry).to_vec();
        let pinned = builder.ins().get_pinned_reg(I64);
        match self {
            Self::Enter { params } => {
                builder.ins().set_pinned_reg(args[0]);
                let loads = (0..params)
                    .map(|index| builder.ins().load(I64, MemFlagsData::trusted(), args[5], 8 * index as i32));
                let passed: Vec<_> = args[2..5].iter().copied().chain(loads).collect();
                let result = call(builder, args[1], &passed);
                builder.ins().set_pinned_reg(pinned);
                builder.ins().return_(&[result]);
            }
            Self::Stub { params, target } => {
                let slot = builder.create_sized_stack_slot(StackSlotData::new(
                    StackSlotKind::ExplicitSlot,
                    8 * params as u32,
                    3,
                ));
                for (index, &param) in args[3..].iter().enumerate() {
                    builder.ins().stack_store(I64, param, slot, 8 * index as i32);
                }
                let (target, array) =
                    (builder.ins().iconst(I64, target as i64), builder.ins().stack_addr(I64, slot, 0));
                let result = call(builder, target, &[pinned, args[0], args[1], args[2], array]);
                builder.ins().return_(&[result]);
            }
            Self::ColdCall => {
                call(builder, args[0], &[pinned, args[1], args[2]]);
                builder.ins().return_(&[]);
            }
            Self::Checkpoint { target } => {
                let target = builder.ins().iconst(I64, target as i64);
                call(builder, target, &[pinned, args[0]]);
                builder.ins().trap(TrapCode::unwrap_user(1));
            }
        }
    }
}
