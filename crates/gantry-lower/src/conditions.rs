//! Tests that take more than one machine branch. They are lowered where they are used, straight into control flow.

use crate::lowering::{Lowering, TRUSTED};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use gantry_bytecode::{Kinds, Value, builtin_type, handler_tag};
use gantry_hir::{Op, Val};

pub(crate) fn is_lowered_at_use(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        IsKind(_)
            | HasClass { .. }
            | InheritsFrom { .. }
            | HasShape(_)
            | IsKeywordHash
            | IsBlock(_)
            | IsProc { .. }
            | IsInterrupted
            | IsStackLow
            | IsTracingAllocations
            | Not
            | Either
    )
}

const PROC_FLAGS_MASK: i64 = 3;
const PROC_IS_LAMBDA: i64 = 2;

impl Lowering<'_, '_> {
    pub fn condition_value(&mut self, condition: Val) -> ir::Value {
        let insn = &self.hir[condition];
        assert!(is_lowered_at_use(insn.op), "{condition} = {} is used before it is defined", insn.op);
        match insn.op {
            Op::Not => {
                let truth = self.operand(condition, 0);
                return self.b.ins().icmp_imm_s(IntCC::Equal, truth, 0);
            }
            Op::IsKind(kinds) => {
                let value = self.operand(condition, 0);
                if let Some(truth) = self.test_immediate(value, kinds) {
                    return truth;
                }
            }
            _ => {}
        }
        let (holds, fails, done) = (self.next_block(), self.next_block(), self.next_block());
        self.branch(condition, holds, fails);
        for (block, truth) in [(holds, 1), (fails, 0)] {
            self.b.switch_to_block(block);
            let truth = self.b.ins().iconst(I8, truth);
            self.jump(done, &[truth]);
        }
        let result = self.b.append_block_param(done, I8);
        self.b.switch_to_block(done);
        result
    }

    /// Ends the current block.
    pub fn branch(&mut self, condition: Val, then: ir::Block, otherwise: ir::Block) {
        let insn = &self.hir[condition];
        let last_test = match insn.op {
            Op::Not => return self.branch(insn.args[0], otherwise, then),
            Op::Either => {
                let second = self.next_block();
                self.branch(insn.args[0], then, second);
                self.b.switch_to_block(second);
                return self.branch(insn.args[1], then, otherwise);
            }
            Op::IsKind(kinds) => {
                let value = self.operand(condition, 0);
                return self.branch_on_kind(value, insn.operand_kinds[0] & Kinds::ANY, kinds, then, otherwise);
            }
            Op::IsInterrupted => self.test_interrupts(otherwise),
            Op::IsStackLow => self.test_stack(then),
            Op::IsTracingAllocations => {
                let address = self.word(self.environment.traced_events);
                let events = self.b.ins().load(I32, TRUSTED, address, 0);
                self.has_bits(events, self.layout.allocation_event)
            }
            Op::IsBlock(code) => {
                let handler = self.operand(condition, 0);
                let is_literal = self.masked_equals(handler, handler_tag::MASK, handler_tag::ISEQ);
                self.leave_if(is_literal, false, otherwise);
                self.word_equals(handler, self.layout.block_words[2] - handler_tag::ISEQ as i32, code)
            }
            op if is_lowered_at_use(op) => {
                let object = self.operand(condition, 0);
                self.leave_unless_heap(object, insn.operand_kinds[0], otherwise);
                self.test_object(op, object, then, otherwise)
            }
            _ => self.value(condition),
        };
        self.branch_if(last_test, then, otherwise);
    }

    pub fn has_bits(&mut self, value: ir::Value, mask: i64) -> ir::Value {
        let masked = self.b.ins().band_imm_s(value, mask);
        self.b.ins().icmp_imm_s(IntCC::NotEqual, masked, 0)
    }

    pub fn masked_equals(&mut self, value: ir::Value, mask: u64, expected: u64) -> ir::Value {
        let masked = self.b.ins().band_imm_s(value, mask as i64);
        self.b.ins().icmp_imm_s(IntCC::Equal, masked, expected as i64)
    }

    fn word_equals(&mut self, base: ir::Value, offset: i32, expected: Value) -> ir::Value {
        let word = self.load(base, offset);
        self.b.ins().icmp_imm_s(IntCC::Equal, word, expected.0 as i64)
    }

    /// `possible` is empty for a block handler, of which nothing is known.
    pub fn leave_unless_heap(&mut self, value: ir::Value, possible: Kinds, block: ir::Block) {
        if possible.is_empty() || possible.intersects(Kinds::IMMEDIATE - Kinds::FALSE) {
            let is_tagged = self.has_bits(value, 7);
            self.leave_if(is_tagged, true, block);
        }
        if possible.is_empty() || possible.contains(Kinds::FALSE) {
            self.leave_if(value, false, block);
        }
    }

    fn test_object(&mut self, op: Op, object: ir::Value, then: ir::Block, otherwise: ir::Block) -> ir::Value {
        let layout = self.layout;
        match op {
            Op::HasClass { class, .. } => self.word_equals(object, layout.class, class),
            Op::HasShape(shape) => {
                let actual = self.b.ins().load(I32, TRUSTED, object, layout.shape);
                self.b.ins().icmp_imm_u(IntCC::Equal, actual, i64::from(shape))
            }
            Op::IsKeywordHash => {
                let (flags, mark) = (self.load(object, 0), layout.keyword_hash_flag as u64);
                self.masked_equals(flags, builtin_type::MASK | mark, builtin_type::HASH | mark)
            }
            Op::InheritsFrom { class, depth } => {
                let actual = self.load(object, layout.class);
                let is_same = self.b.ins().icmp_imm_s(IntCC::Equal, actual, class.0 as i64);
                self.leave_if(is_same, true, then);
                let actual_depth = self.b.ins().uload16(I32, TRUSTED, actual, layout.class_depth);
                let is_deeper = self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, actual_depth, i64::from(depth));
                self.leave_if(is_deeper, false, otherwise);
                let superclasses = self.load(actual, layout.class_superclasses);
                self.word_equals(superclasses, 8 * depth as i32, class)
            }
            Op::IsProc { code, is_lambda } => {
                let flags = self.load(object, 0);
                let is_proc = self.masked_equals(flags, builtin_type::MASK, builtin_type::DATA);
                self.leave_if(is_proc, false, otherwise);
                let block = self.load(object, layout.data_pointer);
                let has_code = self.word_equals(block, layout.block_words[2], code);
                self.leave_if(has_code, false, otherwise);
                let flags = self.b.ins().uload8(I32, TRUSTED, block, layout.proc_flags);
                self.masked_equals(flags, PROC_FLAGS_MASK as u64, if is_lambda { PROC_IS_LAMBDA as u64 } else { 0 })
            }
            _ => unreachable!("{op} is no test of an object"),
        }
    }

    /// A test without branches, if there is one.
    fn test_immediate(&mut self, value: ir::Value, kinds: Kinds) -> Option<ir::Value> {
        let not_nil = !Value::NIL.0;
        Some(match kinds {
            Kinds::TRUTHY => self.has_bits(value, not_nil as i64),
            Kinds::FALSY => self.masked_equals(value, not_nil, 0),
            Kinds::FIXNUM => self.has_bits(value, 1),
            Kinds::FLONUM => self.masked_equals(value, 3, 2),
            Kinds::STATIC_SYMBOL => self.masked_equals(value, 0xff, Value::STATIC_SYMBOL_TAG),
            Kinds::NIL => self.b.ins().icmp_imm_s(IntCC::Equal, value, Value::NIL.0 as i64),
            Kinds::TRUE => self.b.ins().icmp_imm_s(IntCC::Equal, value, Value::TRUE.0 as i64),
            Kinds::FALSE => self.b.ins().icmp_imm_s(IntCC::Equal, value, 0),
            _ => return None,
        })
    }

    fn branch_on_kind(
        &mut self,
        value: ir::Value,
        possible: Kinds,
        kinds: Kinds,
        then: ir::Block,
        otherwise: ir::Block,
    ) {
        let wanted = kinds & possible;
        if let Some(test) = self.test_immediate(value, kinds).or_else(|| self.test_immediate(value, wanted)) {
            self.branch_if(test, then, otherwise);
            return;
        }
        let wants_all_heap = wanted.contains(possible & Kinds::HEAP);
        if wanted.contains(Kinds::OTHER) && !wants_all_heap {
            return self.branch_on_kind(value, possible, possible - wanted, otherwise, then);
        }
        for kind in (0..6).map(|bit| Kinds::from_bits_retain(1 << bit)).filter(|&kind| wanted.contains(kind)) {
            let test = self.test_immediate(value, kind).expect("an immediate kind");
            let next =
                if kind == Kinds::FLONUM && wanted == Kinds::FLOAT { self.new_block(true) } else { self.next_block() };
            self.branch_if(test, then, next);
            self.b.switch_to_block(next);
        }
        if !wanted.intersects(Kinds::HEAP) {
            return self.jump(otherwise, &[]);
        }
        self.leave_unless_heap(value, possible - (wanted & Kinds::IMMEDIATE), otherwise);
        if wants_all_heap {
            return self.jump(then, &[]);
        }
        let flags = self.b.ins().load(I32, TRUSTED, value, 0);
        for (code, _) in builtin_type::KINDS.into_iter().filter(|&(_, kind)| wanted.contains(kind)) {
            let has_type = self.masked_equals(flags, builtin_type::MASK, code);
            self.leave_if(has_type, true, then);
        }
        self.jump(otherwise, &[]);
    }

    fn test_interrupts(&mut self, otherwise: ir::Block) -> ir::Value {
        let context = self.context();
        // Cranelift would take an ordinary load for the same as an earlier one.
        let address = self.b.ins().iadd_imm_s(context, i64::from(self.layout.context_interrupts));
        let pending = self.b.ins().atomic_load(I32, TRUSTED, address);
        let unusual = self.new_block(true);
        self.branch_if(pending, unusual, otherwise);
        self.b.switch_to_block(unusual);
        let context = self.context();
        let [pending, masked] = [self.layout.context_interrupts, self.layout.context_interrupt_mask]
            .map(|offset| self.b.ins().load(I32, TRUSTED, context, offset));
        let unmasked = self.b.ins().bnot(masked);
        self.b.ins().band(pending, unmasked)
    }

    /// Compiled code leaves half of the machine stack to the interpreter, which can recurse without using any.
    fn test_stack(&mut self, then: ir::Block) -> ir::Value {
        let (frames, words) = self.hir.stack_need();
        let need = i64::from(frames + 2) * i64::from(self.layout.frame_size) + 8 * i64::from(words);
        if self.hir.is_frameless {
            return self.b.ins().icmp_imm_s(IntCC::SignedLessThan, self.params[1], need);
        }
        let (base, caller) = (self.base(), self.caller_frame());
        let end = self.b.ins().iadd_imm_s(base, need);
        let is_full = self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, end, caller);
        self.leave_if(is_full, true, then);
        let context = self.context();
        let [start, size] =
            [self.layout.context_stack_start, self.layout.context_stack_size].map(|offset| self.load(context, offset));
        let (pointer, allowed) = (self.b.ins().get_stack_pointer(I64), self.b.ins().ushr_imm_u(size, 1));
        let used = self.b.ins().isub(start, pointer);
        self.b.ins().icmp(IntCC::SignedGreaterThan, used, allowed)
    }
}
