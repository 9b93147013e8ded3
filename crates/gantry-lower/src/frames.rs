//! Writing and reading VM frames.

use crate::lowering::Lowering;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use gantry_bytecode::{Start, handler_tag};
use gantry_hir::{Control, FrameId, Op, Place, Plan, Val};

impl Lowering<'_, '_> {
    fn top_frame(&mut self) -> ir::Value {
        let context = self.context();
        self.load(context, self.layout.context_frame)
    }

    fn set_top_frame(&mut self, frame: ir::Value) {
        let context = self.context();
        self.store(context, self.layout.context_frame, frame);
    }

    pub fn locate_frames(&mut self, makes_calls: bool) {
        if let Start::Resume { stack, .. } = self.hir.start {
            let own = self.top_frame();
            let top = self.load(own, self.word_offset(0, Control::Sp));
            let height = self.hir.frames[FrameId::OUTERMOST].operand_slot(stack);
            self.base = Some(self.b.ins().iadd_imm_s(top, -8 * i64::from(height)));
            self.caller_frame = Some(self.b.ins().iadd_imm_s(own, i64::from(self.layout.frame_size)));
        } else if makes_calls {
            self.caller_frame = Some(self.top_frame());
        }
    }

    pub fn caller_frame(&mut self) -> ir::Value {
        self.caller_frame.unwrap_or_else(|| self.top_frame())
    }

    /// The outermost frame starts where its caller's operands end. Loading that again is cheaper than a register.
    pub fn base(&mut self) -> ir::Value {
        self.base.unwrap_or_else(|| {
            let caller = self.caller_frame();
            self.load(caller, self.word_offset(0, Control::Sp))
        })
    }

    /// Relative to the caller's control frame. Control frames grow downwards.
    fn word_offset(&self, depth: u32, word: Control) -> i32 {
        self.layout.frame_words[word as usize] - depth as i32 * self.layout.frame_size
    }

    fn frame_address(&mut self, depth: u32) -> ir::Value {
        let caller = self.caller_frame();
        self.b.ins().iadd_imm_s(caller, -i64::from(depth) * i64::from(self.layout.frame_size))
    }

    /// A control frame's receiver, environment and block code double as its captured block.
    pub fn block_handler(&mut self, depth: u32) -> ir::Value {
        let caller = self.caller_frame();
        let offset = i64::from(self.word_offset(depth, Control::Receiver));
        self.b.ins().iadd_imm_s(caller, offset + handler_tag::ISEQ as i64)
    }

    pub fn lower_frame_access(&mut self, insn: Val) -> Option<ir::Value> {
        let data = &self.hir[insn];
        match data.op {
            Op::Sync => self.write_frames(&self.hir.plans[data.plan.expect("frames are placed")]),
            Op::PopFrames { depth, are_pushed } => {
                let mut remaining = self.frame_address(depth - 1);
                if !are_pushed {
                    let current = self.top_frame();
                    remaining = self.b.ins().umax(remaining, current);
                }
                self.set_top_frame(remaining);
            }
            Op::LoadSlot(slot) => {
                let base = self.base();
                return Some(self.load(base, 8 * slot as i32));
            }
            Op::FrameSelf => return Some(self.control_word(1, Control::Receiver)),
            Op::FrameEnv(frame) => return Some(self.control_word(self.hir.frames[frame].depth, Control::Env)),
            op => unreachable!("{op} touches no frame"),
        }
        None
    }

    fn control_word(&mut self, depth: u32, word: Control) -> ir::Value {
        let caller = self.caller_frame();
        self.load(caller, self.word_offset(depth, word))
    }

    /// Publishes the new top frame last, as a profiler's signal handler may look at any time.
    fn write_frames(&mut self, plan: &Plan) {
        let (caller, base) = (self.caller_frame(), self.base());
        let own_base = self.base.replace(base);
        for writes in &plan.writes {
            let skipped = writes.unless_pushed.map(|depth| {
                let (done, current, frame) = (self.next_block(), self.top_frame(), self.frame_address(depth));
                let is_pushed = self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, current, frame);
                self.leave_if(is_pushed, true, done);
                done
            });
            for &(place, value) in &writes.stores {
                let value = self.value(value);
                match place {
                    Place::Stack(slot) => self.store(base, 8 * slot as i32, value),
                    Place::Control { depth, word } => self.store(caller, self.word_offset(depth.into(), word), value),
                }
            }
            if let Some(done) = skipped {
                self.jump(done, &[]);
                self.b.switch_to_block(done);
            }
        }
        self.base = own_base;
        if plan.pushes {
            let mut top = self.frame_address(plan.depth);
            if plan.writes.iter().any(|writes| writes.unless_pushed.is_some()) {
                let current = self.top_frame();
                top = self.b.ins().umin(top, current);
            }
            self.set_top_frame(top);
        }
    }
}
