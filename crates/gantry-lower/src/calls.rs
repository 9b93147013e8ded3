//! Calls to helpers, C methods and other compiled code.

use crate::assemble::external_name;
use crate::lowering::{Lowering, machine_type};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, ExtFuncData, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use gantry_bytecode::Value;
use gantry_hir::{Helper, Op, Repr, Val};

pub(crate) fn signature(call_conv: CallConv, words: usize, has_result: bool) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); words],
        returns: vec![AbiParam::new(I64); has_result.into()],
        call_conv,
    }
}

pub(crate) fn ruby_signature(params: usize) -> Signature {
    signature(CallConv::SystemV, 3 + params, true)
}

/// The address that stands for the function being compiled.
const OWN_START: u64 = 0;

impl Lowering<'_, '_> {
    pub fn lower_call(&mut self, insn: Val) -> Option<ir::Value> {
        let (data, mut args) = (&self.hir[insn], self.operands(insn));
        let helper = |helper: Helper| self.environment.helpers[helper as usize];
        Some(match data.op {
            Op::Helper(which) => self.call(helper(which), &args, data.ty.repr),
            Op::CallC { function } | Op::CallLeaf { function } => self.call(function, &args, Repr::Value),
            Op::BlockProxy => self.call(helper(Helper::BlockProxy), &args, Repr::Value),
            Op::NewHash => {
                let args = [self.word(args.len() as u64), self.buffer(&args)];
                self.call(helper(Helper::HashNew), &args, Repr::Value)
            }
            Op::NewRange { excludes_end } => {
                args.push(self.word(excludes_end.into()));
                self.call(helper(Helper::RangeNew), &args, Repr::Value)
            }
            Op::Buffer => self.buffer(&args),
            Op::CallDirect(callee) => {
                let (descriptor, signature) =
                    (self.word(callee.descriptor), self.b.import_signature(ruby_signature(args.len() - 2)));
                args.insert(1, descriptor);
                let slot = self.word(callee.code_slot);
                let code = self.load(slot, 0);
                let call = self.b.ins().call_indirect(signature, code, &args);
                self.b.inst_results(call)[0]
            }
            // A frameless function gets the VM stack that is left where others get their descriptor.
            Op::CallSelf { bytes } => {
                let room = self.b.ins().iadd_imm_s(self.params[1], -i64::from(bytes));
                args.splice(1..1, [room, self.word(0)]);
                self.call(OWN_START, &args, Repr::Value)
            }
            Op::KeepAlive => {
                self.buffer(&args);
                return None;
            }
            Op::Checkpoint => {
                let result = args.first().copied().unwrap_or_else(|| self.word(Value::UNDEF.0));
                let callee = self.import(self.environment.checkpoint, signature(CallConv::PreserveAll, 1, false));
                self.b.ins().call(callee, &[result]);
                return None;
            }
            op => unreachable!("{op} is no call"),
        })
    }

    fn import(&mut self, address: u64, signature: Signature) -> ir::FuncRef {
        *self.callees.entry((address, signature.params.len())).or_insert_with(|| {
            let is_trampoline = signature.call_conv == CallConv::PreserveAll;
            let (name, signature) = (external_name(self.b.func, address), self.b.import_signature(signature));
            let colocated = is_trampoline || address == OWN_START || self.environment.reach.contains(&address);
            self.b.import_function(ExtFuncData {
                name,
                signature,
                colocated,
                patchable: address == self.environment.checkpoint,
            })
        })
    }

    pub fn call(&mut self, address: u64, args: &[ir::Value], result: Repr) -> ir::Value {
        let params = args.iter().map(|&arg| AbiParam::new(self.b.func.dfg.value_type(arg))).collect();
        let returns = vec![AbiParam::new(machine_type(result))];
        let callee = self.import(address, Signature { params, returns, call_conv: CallConv::SystemV });
        let call = self.b.ins().call(callee, args);
        self.b.inst_results(call)[0]
    }

    /// Keeping every register costs the call dearly but the loop around it nothing.
    pub fn cold_call(&mut self, function: u64, a: ir::Value, b: ir::Value) {
        if self.has_loops {
            let callee = self.import(self.environment.cold_call, signature(CallConv::PreserveAll, 3, false));
            let function = self.word(function);
            self.b.ins().call(callee, &[function, a, b]);
        } else {
            let context = self.context();
            self.call(function, &[context, a, b], Repr::None);
        }
    }

    pub fn cold_call_with_cell(&mut self, function: u64, content: ir::Value, b: u64) -> ir::Value {
        let cell = self.cell.unwrap_or_else(|| self.stack_slot(1));
        self.cell = Some(cell);
        self.b.ins().stack_store(I64, content, cell, 0);
        let (address, b) = (self.b.ins().stack_addr(I64, cell, 0), self.word(b));
        self.cold_call(function, address, b);
        self.b.ins().stack_load(I64, I64, cell, 0)
    }

    /// Copies `values` to the machine stack, where the collector sees them until the next use of the buffer.
    fn buffer(&mut self, values: &[ir::Value]) -> ir::Value {
        let slot = self.scratch.unwrap_or_else(|| self.stack_slot(0));
        self.scratch = Some(slot);
        let size = &mut self.b.func.sized_stack_slots[slot].size;
        *size = (*size).max(8 * values.len() as u32);
        for (index, &value) in values.iter().enumerate() {
            self.b.ins().stack_store(I64, value, slot, 8 * index as i32);
        }
        self.b.ins().stack_addr(I64, slot, 0)
    }
}
