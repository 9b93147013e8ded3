//! Calls to helpers, C methods and other compiled code.

use crate::assemble::external_name;
use crate::lowering::{Lowering, machine_type};
use crate::{FrameHeader, METHOD_CACHE_LINE_BYTES, METHOD_CACHE_LINES, MethodCacheLine};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, ExtFuncData, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use gantry_bytecode::{CACHE_HASH_FACTOR, Kinds, Value};
use gantry_hir::{Heap, Helper, Op, Repr, Val};
use std::mem::offset_of;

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
        let op = self.hir[insn].op;
        let leaf = match op {
            Op::Helper(helper) if !op.effects().is_call() => Some(helper as u64),
            Op::CallLeaf { function, .. } => Some(function),
            _ => None,
        };
        let Some((function, [before, after])) = leaf.zip(self.environment.audit) else { return self.emit_call(insn) };
        let [function, may_collect] =
            [function, Value::boolean(op.effects().writes.overlaps(Heap::STORAGE)).0].map(|bits| self.word(bits));
        self.cold_call(before, function, function);
        let result = self.emit_call(insn);
        self.cold_call(after, may_collect, may_collect);
        result
    }

    fn emit_call(&mut self, insn: Val) -> Option<ir::Value> {
        let (data, mut args) = (&self.hir[insn], self.operands(insn));
        let helper = |helper: Helper| self.environment.helpers[helper as usize];
        Some(match data.op {
            Op::Helper(which) => self.call(helper(which), &args, data.ty.repr),
            Op::CallC { function } | Op::CallLeaf { function, .. } => self.call(function, &args, Repr::Value),
            Op::BlockProxy => self.call(helper(Helper::BlockProxy), &args, Repr::Value),
            Op::NewHash { is_marked, .. } => {
                let args = [self.word(args.len() as u64), self.buffer(&args)];
                let hash = self.call(helper(Helper::HashNew), &args, Repr::Value);
                if is_marked { self.call(helper(Helper::HashMark), &[hash], Repr::Value) } else { hash }
            }
            Op::NewDigits => self.call(helper(Helper::FixnumToString), &args, Repr::Value),
            Op::NewString { is_chilled } => {
                args.push(self.word(is_chilled.into()));
                self.call(helper(Helper::StringLiteral), &args, Repr::Value)
            }
            Op::NewRange { excludes_end } => {
                args.push(self.word(excludes_end.into()));
                self.call(helper(Helper::RangeNew), &args, Repr::Value)
            }
            Op::Buffer => self.buffer(&args),
            Op::CallDirect(callee) => {
                args.insert(1, self.word(callee.descriptor));
                let slot = self.word(callee.code_slot);
                self.call_ruby(slot, &args)
            }
            Op::CallFound => {
                let slot = self.load(args[1], size_of::<FrameHeader>() as i32);
                self.call_ruby(slot, &args)
            }
            Op::FindMethod(key) => self.find_method(args[0], data.operand_kinds[0], key),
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

    fn call_ruby(&mut self, code_slot: ir::Value, args: &[ir::Value]) -> ir::Value {
        let (signature, code) = (self.b.import_signature(ruby_signature(args.len() - 3)), self.load(code_slot, 0));
        let call = self.b.ins().call_indirect(signature, code, args);
        self.b.inst_results(call)[0]
    }

    /// See `cache_index`.
    fn find_method(&mut self, receiver: ir::Value, kinds: Kinds, key: u64) -> ir::Value {
        type Line = MethodCacheLine<FrameHeader>;
        let probe = |l: &mut Self, miss| {
            l.leave_unless_heap(receiver, kinds, miss);
            let (class, key) = (l.load(receiver, l.layout.class), l.word(key));
            let mixed = l.b.ins().bxor(class, key);
            let hash = l.b.ins().imul_imm_s(mixed, CACHE_HASH_FACTOR as i64);
            let index = l.b.ins().ushr_imm_u(hash, 64 - i64::from(METHOD_CACHE_LINES.trailing_zeros()));
            let offset = l.b.ins().imul_imm_s(index, METHOD_CACHE_LINE_BYTES as i64);
            let line = l.b.ins().iadd_imm_s(offset, l.environment.method_cache as i64);
            for (field, expected) in [(offset_of!(Line, class), class), (offset_of!(Line, direct_key), key)] {
                let cached = l.load(line, field as i32);
                let is_same = l.b.ins().icmp(IntCC::Equal, cached, expected);
                l.leave_if(is_same, false, miss);
            }
            l.b.ins().iadd_imm_s(line, offset_of!(Line, descriptor) as i64)
        };
        self.with_slow_path(I64, probe, |l| l.word(0))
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
