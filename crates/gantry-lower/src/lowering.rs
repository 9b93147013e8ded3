//! The walk over a function, and the lowering of control flow and operands.

use crate::arithmetic::conditions;
use crate::calls::ruby_signature;
use crate::exits::Exits;
use crate::objects::SMALL_HASH_PAIRS;
use crate::parking::Parking;
use crate::{Environment, ExitTable, FrameHeader, Identity};
use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, TrapCode};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, Switch};
use gantry_bytecode::{Layout, Start};
use gantry_hir::{Arith, Block, Cfg, Function, Op, Repr, Val};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

pub(crate) struct Lowering<'a, 'f> {
    pub b: &'a mut FunctionBuilder<'f>,
    pub hir: &'a Function,
    pub environment: &'a Environment,
    pub layout: Layout,
    pub identity: Identity,
    pub cfg: Cfg,
    pub block: Block,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    pub values: SecondaryMap<Val, Option<ir::Value>>,
    /// The function's own parameters: self, descriptor, link and the Ruby ones.
    pub params: Vec<ir::Value>,
    /// The control frame of the caller and, when resuming, the base of the outermost frame; loaded on entry only if
    /// the function can change what they are loaded from.
    pub caller_frame: Option<ir::Value>,
    pub base: Option<ir::Value>,
    /// Results that an overflow check has already computed.
    pub checked: FxHashMap<(Arith, Val, Val), (ir::Value, Block)>,
    pub callees: FxHashMap<(u64, usize), ir::FuncRef>,
    pub scratch: Option<ir::StackSlot>,
    pub cell: Option<ir::StackSlot>,
    pub has_loops: bool,
    loop_depths: SecondaryMap<Block, u8>,
    pub exits: Exits,
}

pub(crate) fn machine_type(repr: Repr) -> ir::Type {
    match repr {
        Repr::Float => F64,
        Repr::Bool => I8,
        _ => I64,
    }
}

pub(crate) const TRUSTED: MemFlagsData = MemFlagsData::trusted();

impl<'a, 'f> Lowering<'a, 'f> {
    pub fn run(
        b: &'a mut FunctionBuilder<'f>,
        hir: &'a Function,
        environment: &'a Environment,
        identity: Identity,
    ) -> ExitTable {
        b.func.signature = ruby_signature(if matches!(hir.start, Start::Call { .. }) { hir.params } else { 0 });
        let cfg = Cfg::new(hir);
        let (loops, mut loop_depths) = (cfg.loops(), SecondaryMap::<Block, u8>::new());
        loops
            .iter()
            .flat_map(|each| &each.blocks)
            .for_each(|&block| loop_depths[block] = loop_depths[block].saturating_add(1));
        let exits = Exits::new(b, Parking::new(hir, &cfg, &loops));
        let mut lowering = Self {
            b,
            hir,
            environment,
            layout: environment.layout,
            identity,
            has_loops: hir.is_frameless || !loops.is_empty(),
            loop_depths,
            cfg,
            block: Function::ENTRY,
            blocks: SecondaryMap::new(),
            values: SecondaryMap::new(),
            params: Vec::new(),
            caller_frame: None,
            base: None,
            checked: FxHashMap::default(),
            callees: FxHashMap::default(),
            scratch: None,
            cell: None,
            exits,
        };
        let order = lowering.cfg.order.clone();
        order.iter().for_each(|&block| lowering.declare_block(block));
        for block in order {
            lowering.block = block;
            lowering.b.switch_to_block(lowering.target(block));
            if block == Function::ENTRY {
                lowering.prologue();
            }
            hir.blocks[block].params.iter().for_each(|&param| lowering.park_new_value(param));
            for &insn in &hir.blocks[block].insns {
                lowering.values[insn] = lowering.lower(insn);
                lowering.park_new_value(insn);
            }
        }
        lowering.finish_exits()
    }

    fn declare_block(&mut self, block: Block) {
        let lowered = self.new_block(self.hir.blocks[block].is_cold && block != Function::ENTRY);
        for &param in &self.hir.blocks[block].params {
            self.values[param] = Some(self.b.append_block_param(lowered, machine_type(self.hir[param].ty.repr)));
        }
        if block == Function::ENTRY {
            self.b.append_block_params_for_function_params(lowered);
            self.params = self.b.block_params(lowered).to_vec();
        }
        self.blocks[block] = Some(lowered);
    }

    fn prologue(&mut self) {
        let makes_calls = self.hir.makes_calls(&self.cfg);
        if makes_calls || self.environment.has_parallel_threads {
            let (token, slot) = (self.word(self.identity.token), self.stack_slot(1));
            self.b.ins().stack_store(I64, token, slot, 0);
        }
        self.locate_frames(makes_calls);
        if self.saves_arguments_early() {
            self.save_arguments();
        }
    }

    fn target(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("a reachable block")
    }

    pub fn new_block(&mut self, is_cold: bool) -> ir::Block {
        let block = self.b.create_block();
        if is_cold {
            self.b.set_cold_block(block);
        }
        block
    }

    /// A block as hot as the one being filled.
    pub fn next_block(&mut self) -> ir::Block {
        let is_cold = self.b.current_block().is_some_and(|block| self.b.func.layout.is_cold(block));
        self.new_block(is_cold || self.hir.blocks[self.block].is_cold && self.block != Function::ENTRY)
    }

    pub fn jump(&mut self, block: ir::Block, args: &[ir::Value]) {
        let args: Vec<BlockArg> = args.iter().map(|&arg| arg.into()).collect();
        self.b.ins().jump(block, &args);
    }

    /// Cranelift would put the moves for an edge from a cold block to a hot one among the hot code.
    pub fn branch_if(&mut self, condition: ir::Value, then: ir::Block, otherwise: ir::Block) {
        let is_cold = |l: &Self, block| l.b.func.layout.is_cold(block);
        let leaves_cold = self.b.current_block().is_some_and(|block| is_cold(self, block));
        let steps =
            [then, otherwise].map(|to| (if leaves_cold && !is_cold(self, to) { self.new_block(true) } else { to }, to));
        self.b.ins().brif(condition, steps[0].0, &[], steps[1].0, &[]);
        for (step, to) in steps.into_iter().filter(|(step, to)| step != to) {
            self.b.switch_to_block(step);
            self.jump(to, &[]);
        }
    }

    /// Leaves for `block` if `condition` is `truth`, and goes on in a new block otherwise.
    pub fn leave_if(&mut self, condition: ir::Value, truth: bool, block: ir::Block) {
        let next = self.next_block();
        let [then, otherwise] = if truth { [block, next] } else { [next, block] };
        self.branch_if(condition, then, otherwise);
        self.b.switch_to_block(next);
    }

    /// The result of `usual`, unless that leaves for the cold block it is given, where `rare` takes over.
    pub fn with_slow_path(
        &mut self,
        ty: ir::Type,
        usual: impl FnOnce(&mut Self, ir::Block) -> ir::Value,
        rare: impl FnOnce(&mut Self) -> ir::Value,
    ) -> ir::Value {
        let (slow, done) = (self.new_block(true), self.next_block());
        let result = self.b.append_block_param(done, ty);
        let value = usual(self, slow);
        self.jump(done, &[value]);
        self.b.switch_to_block(slow);
        let value = rare(self);
        self.jump(done, &[value]);
        self.b.switch_to_block(done);
        result
    }

    pub fn stack_slot(&mut self, words: usize) -> ir::StackSlot {
        self.b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * words as u32, 3))
    }

    pub fn word(&mut self, bits: u64) -> ir::Value {
        self.b.ins().iconst(I64, bits as i64)
    }

    pub fn load(&mut self, base: ir::Value, offset: i32) -> ir::Value {
        self.b.ins().load(I64, TRUSTED, base, offset)
    }

    pub fn store(&mut self, base: ir::Value, offset: i32, value: ir::Value) {
        self.b.ins().store(TRUSTED, value, base, offset);
    }

    pub fn context(&mut self) -> ir::Value {
        self.b.ins().get_pinned_reg(I64)
    }

    pub fn value(&mut self, value: Val) -> ir::Value {
        if let Some(lowered) = self.values[value] {
            return lowered;
        }
        match self.hir[value].op {
            Op::Const(constant) => self.word(constant.0),
            Op::Word(number) => self.word(number as u64),
            Op::Float(bits) => self.b.ins().f64const(f64::from_bits(bits)),
            Op::Bool(truth) => self.b.ins().iconst(I8, i64::from(truth)),
            Op::Argument(0) => self.params[0],
            Op::Argument(index) => self.params[index as usize + 1],
            Op::CalleeMethod => self.load(self.params[1], offset_of!(FrameHeader, method) as i32),
            Op::CalleeFlags => self.load(self.params[1], offset_of!(FrameHeader, flags) as i32),
            Op::ExecutionContext => self.context(),
            Op::StackAddress { offset, tag } => {
                let base = self.base();
                self.b.ins().iadd_imm_s(base, i64::from(8 * offset) + i64::from(tag))
            }
            Op::BlockHandler { frame, .. } => self.block_handler(self.hir.frames[frame].depth),
            _ => self.condition_value(value),
        }
    }

    pub fn operands(&mut self, insn: Val) -> Vec<ir::Value> {
        self.hir[insn].args.iter().map(|&arg| self.value(arg)).collect()
    }

    pub fn operand(&mut self, insn: Val, index: usize) -> ir::Value {
        self.value(self.hir[insn].args[index])
    }

    fn lower(&mut self, insn: Val) -> Option<ir::Value> {
        use Op::*;
        let (data, successors) = (&self.hir[insn], &self.hir.blocks[self.block].successors);
        match data.op {
            op if crate::conditions::is_lowered_at_use(op) => {}
            Compare(_) | FloatCompare(_) | Select | Tag | Untag | BoxFloat | Unbox | BoxBool | Fixnum(_)
            | Overflows(_) | Int(_) | FloatArith(_) | IntToFloat | FloatToInt => {
                return Some(self.lower_arithmetic(insn));
            }
            NewHash { .. } if data.args.len() <= 2 * SMALL_HASH_PAIRS => return self.lower_memory(insn),
            Load(_)
            | Store(_)
            | Storage(_)
            | Length(_)
            | LoadElement(_)
            | LoadElementOrNil
            | StoreElement(_)
            | Barrier
            | EnvBarrier
            | NewObject { .. }
            | NewStruct { .. }
            | NewArray
            | CountCall { .. }
            | Count { .. } => return self.lower_memory(insn),
            Helper(_)
            | CallC { .. }
            | CallLeaf { .. }
            | CallDirect(_)
            | CallSelf { .. }
            | Checkpoint
            | BlockProxy
            | NewHash { .. }
            | NewString { .. }
            | NewDigits
            | FindMethod(_)
            | CallFound
            | NewRange { .. }
            | Buffer
            | KeepAlive => return self.lower_call(insn),
            Sync | PopFrames { .. } | LoadSlot(_) | FrameSelf | FrameEnv(_) => return self.lower_frame_access(insn),
            Guard { expect, exit, .. } => {
                let (pass, fail) = (self.next_block(), self.exit_block(insn, exit));
                let [then, otherwise] = if expect { [pass, fail] } else { [fail, pass] };
                self.branch(data.args[0], then, otherwise);
                self.b.switch_to_block(pass);
            }
            Exit(exit) => {
                let block = self.exit_block(insn, exit);
                self.jump(block, &[]);
            }
            Jump => {
                self.park_values();
                let args = self.operands(insn);
                self.jump(self.target(successors[0]), &args);
            }
            Branch => match self.hir[data.args[0]].op {
                // Cranelift lets the second successor follow, which should be the one that stays in the loop.
                Compare(cond) if self.loop_depths[successors[0]] > self.loop_depths[successors[1]] => {
                    let args = self.operands(data.args[0]);
                    let fails = self.b.ins().icmp(conditions(cond).0.complement(), args[0], args[1]);
                    self.branch_if(fails, self.target(successors[1]), self.target(successors[0]));
                }
                _ => self.branch(data.args[0], self.target(successors[0]), self.target(successors[1])),
            },
            Switch => self.switch(insn, successors),
            Return => {
                let result = self.operands(insn);
                self.b.ins().return_(&result);
            }
            Unreachable => drop(self.b.ins().trap(TrapCode::unwrap_user(1))),
            op => unreachable!("{op} should be gone by now"),
        }
        None
    }

    fn switch(&mut self, insn: Val, successors: &[Block]) {
        let mut switch = Switch::new();
        for &successor in successors {
            for &case in &self.hir.blocks[successor].cases {
                switch.set_entry(u128::from(case as u64), self.target(successor));
            }
        }
        let (selector, otherwise) = (self.operand(insn, 0), self.target(successors[successors.len() - 1]));
        switch.emit(self.b, selector, otherwise);
    }
}
