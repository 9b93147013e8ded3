//! The container of blocks, instructions and frame states.

use crate::*;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use gantry_bytecode::{Kinds, Start, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// An instruction, and its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Val(u32);
entity_impl!(Val, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

pub type Operands = SmallVec<[Val; 4]>;

#[derive(Clone, Debug)]
pub struct Insn {
    pub op: Op,
    pub args: Operands,
    pub ty: Type,
    /// For guards, exits and syncs, until frames are placed.
    pub state: Option<StateId>,
    /// For the same, once frames are placed.
    pub plan: Option<PlanId>,
    /// What was known of the first two operands when refinements were removed.
    pub operand_kinds: [Kinds; 2],
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Val>,
    /// The last one is the terminator. Only a `Jump` may lead to a block with several predecessors.
    pub insns: Vec<Val>,
    pub successors: SmallVec<[Block; 2]>,
    /// Every block with several predecessors has one.
    pub entry_state: Option<StateId>,
    /// The values for which a `Switch` comes here.
    pub cases: Vec<i64>,
    pub is_cold: bool,
    /// For a loop header, what to blame if a guess about the values entering it is wrong. `None` forbids guessing.
    pub entry_exit: Option<Exit>,
}

/// The addresses of the counters that passes add to, when stats are on.
#[derive(Clone, Copy, Debug)]
pub struct Counters {
    pub guards: u64,
    pub frame_pushes: u64,
    pub frame_writes: u64,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub start: Start,
    /// The parameters that a call passes.
    pub params: usize,
    /// The code slot through which the function would call itself.
    pub own_code_slot: Option<u64>,
    /// It never pushes a frame, and recurses through `CallSelf`.
    pub is_frameless: bool,
    pub array_class: Value,
    pub counters: Option<Counters>,
    pub insns: PrimaryMap<Val, Insn>,
    /// The first is the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub frames: PrimaryMap<FrameId, Frame>,
    pub states: PrimaryMap<StateId, FrameState>,
    pub plans: PrimaryMap<PlanId, Plan>,
    floating: FxHashMap<Op, Val>,
    replacements: SecondaryMap<Val, Option<Val>>,
}

impl std::ops::Index<Val> for Function {
    type Output = Insn;

    fn index(&self, value: Val) -> &Insn {
        &self.insns[value]
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn new(start: Start, params: usize, array_class: Value) -> Self {
        Self {
            start,
            params,
            own_code_slot: None,
            is_frameless: false,
            array_class,
            counters: None,
            insns: PrimaryMap::new(),
            blocks: [BlockData::default()].into_iter().collect(),
            frames: PrimaryMap::new(),
            states: PrimaryMap::new(),
            plans: PrimaryMap::new(),
            floating: FxHashMap::default(),
            replacements: SecondaryMap::new(),
        }
    }

    /// Makes an instruction that is in no block yet.
    pub fn make(&mut self, op: Op, args: &[Val]) -> Val {
        let ty = self.result_type(op, args);
        self.insns.push(Insn { op, args: args.into(), ty, state: None, plan: None, operand_kinds: [Kinds::all(); 2] })
    }

    pub fn make_typed(&mut self, op: Op, args: &[Val], ty: Type) -> Val {
        let value = self.make(op, args);
        self.insns[value].ty = ty;
        value
    }

    pub fn floating(&mut self, op: Op) -> Val {
        if let Some(&value) = self.floating.get(&op) {
            return value;
        }
        let value = self.make(op, &[]);
        self.floating.insert(op, value);
        value
    }

    pub fn constant(&mut self, value: Value) -> Val {
        self.floating(Op::Const(value))
    }

    pub fn word(&mut self, number: i64) -> Val {
        self.floating(Op::Word(number))
    }

    pub fn boolean(&mut self, truth: bool) -> Val {
        self.floating(Op::Bool(truth))
    }

    pub fn float(&mut self, number: f64) -> Val {
        self.floating(Op::Float(number.to_bits()))
    }

    /// The value that `value` is a refinement of.
    pub fn origin(&self, mut value: Val) -> Val {
        loop {
            value = self.resolve(value);
            match (self[value].op, &self[value].args[..]) {
                (Op::Refine(_), &[inner]) | (Op::Guard { .. }, &[_, inner]) => value = inner,
                _ => return value,
            }
        }
    }

    /// The operation that computes `value`, through refinements.
    pub fn definition(&self, value: Val) -> &Insn {
        &self[self.origin(value)]
    }

    pub fn as_const(&self, value: Val) -> Option<Value> {
        match (self.definition(value).op, self[value].ty) {
            (Op::Const(constant), _) => Some(constant),
            (_, ty) if ty.is(Kinds::NIL) => Some(Value::NIL),
            _ => None,
        }
    }

    /// A constant word, or the untagged value of a constant fixnum.
    pub fn as_integer(&self, value: Val) -> Option<i64> {
        match self.definition(value).op {
            Op::Word(number) => Some(number),
            Op::Const(constant) => constant.as_fixnum(),
            _ => None,
        }
    }

    pub fn as_bool(&self, value: Val) -> Option<bool> {
        if let Op::Bool(truth) = self.definition(value).op { Some(truth) } else { None }
    }

    pub fn terminator(&self, block: Block) -> Val {
        *self.blocks[block].insns.last().expect("a finished block")
    }

    pub fn insert_before_terminator(&mut self, block: Block, insn: Val) {
        let insns = &mut self.blocks[block].insns;
        insns.insert(insns.len() - 1, insn);
    }

    /// The states of all frames, outermost first.
    pub fn chain(&self, state: StateId) -> SmallVec<[StateId; 8]> {
        let mut chain: SmallVec<_> = std::iter::successors(Some(state), |&state| self.states[state].caller).collect();
        chain.reverse();
        chain
    }

    pub fn depth(&self, state: StateId) -> u32 {
        self.frames[self.states[state].frame].depth
    }

    /// The entry state of `block` as it is at the end of `predecessor`.
    pub fn state_on_edge(&mut self, predecessor: Block, block: Block) -> StateId {
        let args = self[self.terminator(predecessor)].args.clone();
        let mut caller = None;
        for state in self.chain(self.blocks[block].entry_state.expect("a join has an entry state")) {
            let mut copy = FrameState { caller, ..self.states[state].clone() };
            for value in copy.values_mut() {
                if let Some(index) = self.blocks[block].params.iter().position(|param| param == value) {
                    *value = self.origin(args[index]);
                } else if let Some(boxed) = self.reboxed_param(*value, block, &args) {
                    self.insert_before_terminator(predecessor, boxed);
                    *value = boxed;
                }
            }
            caller = Some(if copy == self.states[state] { state } else { self.states.push(copy) });
        }
        caller.expect("a chain is never empty")
    }

    /// If `value` boxes an unboxed parameter of `block`, the same for the matching argument.
    fn reboxed_param(&mut self, value: Val, block: Block, args: &[Val]) -> Option<Val> {
        let (op, operands) = (Some(self[value].op).filter(|op| op.is_box())?, &self[value].args);
        let position = |operand: Val| self.blocks[block].params.iter().position(|&param| param == operand);
        let passed: Operands = operands.iter().map(|&own| position(own).map_or(own, |index| args[index])).collect();
        operands.iter().any(|&own| position(own).is_some()).then(|| self.make(op, &passed))
    }

    /// Redirects all uses of `old`. Takes full effect at `apply_replacements`.
    pub fn replace(&mut self, old: Val, new: Val) {
        if old != self.resolve(new) {
            self.replacements[old] = Some(new);
        }
    }

    pub fn resolve(&self, mut value: Val) -> Val {
        while let Some(next) = self.replacements[value] {
            value = next;
        }
        value
    }

    pub fn resolve_args(&mut self, insn: Val) {
        for index in 0..self[insn].args.len() {
            self.insns[insn].args[index] = self.resolve(self[insn].args[index]);
        }
    }

    pub fn apply_replacements(&mut self) {
        for insn in self.insns.keys() {
            self.resolve_args(insn);
        }
        let (mut states, mut frames) = (std::mem::take(&mut self.states), std::mem::take(&mut self.frames));
        let headers = frames.values_mut().flat_map(|frame| [&mut frame.method, &mut frame.link, &mut frame.flags]);
        for value in states.values_mut().flat_map(FrameState::values_mut).chain(headers) {
            *value = self.origin(*value);
        }
        (self.states, self.frames) = (states, frames);
    }

    /// The VM stack that the deepest chain of frames can take: control frames, and words.
    pub fn stack_need(&self) -> (u32, u32) {
        let words = |frame: &Frame| frame.operand_slot(frame.stack_max);
        self.frames.values().fold((0, 0), |need, frame| (need.0.max(frame.depth), need.1.max(words(frame))))
    }

    pub fn makes_calls(&self, cfg: &Cfg) -> bool {
        cfg.order.iter().flat_map(|&block| &self.blocks[block].insns).any(|&insn| self[insn].op == Op::Sync)
    }

    pub fn result_type(&self, op: Op, args: &[Val]) -> Type {
        use Op::*;
        match op {
            Const(value) => Type::of(value.immediate_kind().unwrap_or(Kinds::HEAP)),
            Refine(ty) => self[args[0]].ty.refined(ty),
            Guard { refine, .. } => args.get(1).map_or(Type::NONE, |&value| self[value].ty.refined(refine)),
            Select => self[args[1]].ty.union(self[args[2]].ty),
            Bool(_)
            | IsKind(_)
            | HasClass { .. }
            | InheritsFrom { .. }
            | HasShape(_)
            | IsKeywordHash
            | IsInterrupted
            | IsBlock(_)
            | IsProc { .. }
            | IsStackLow
            | CountCall { .. }
            | IsTracingAllocations
            | Compare(_)
            | FloatCompare(_)
            | Not
            | Either
            | Overflows(_) => Type::BOOL,
            Float(_) | Unbox | FloatArith(_) | IntToFloat => Type::FLOAT,
            Tag | Fixnum(_) => Type::FIXNUM,
            BoxFloat => Type::of(Kinds::FLOAT),
            BoxBool => Type::of(Kinds::BOOLEAN),
            NewObject { class, .. } => Type::instance(Kinds::OBJECT, class),
            NewStruct { class, .. } => Type::instance(Kinds::OTHER, class),
            NewArray => Type::instance(Kinds::ARRAY, self.array_class),
            NewHash { .. } => Type::of(Kinds::HASH),
            NewString { .. } | NewDigits => Type::of(Kinds::STRING),
            Load(Field::ThreadObject) => Type::of(Kinds::OTHER),
            NewRange { .. } => Type::of(Kinds::OTHER),
            Helper(helper) => helper.result(),
            CallSelf { .. } => Type::of(Kinds::all()),
            Argument(1) | Load(Field::Env(0..3)) => Type::WORD,
            Load(Field::Ivar { .. } | Field::Member(_) | Field::Env(_) | Field::HashDefault)
            | Load(Field::RangePart(_) | Field::BlockSelf)
            | LoadElement(Element::Value)
            | LoadElementOrNil
            | Argument(_)
            | Param
            | BlockProxy
            | LoadSlot(_)
            | FrameSelf
            | CallC { .. }
            | CallLeaf { .. }
            | CallFound
            | CallDirect(_) => Type::ANY,
            Word(_)
            | CalleeMethod
            | CalleeFlags
            | ExecutionContext
            | StackAddress { .. }
            | BlockHandler { .. }
            | Untag
            | Int(_)
            | FloatToInt
            | Load(_)
            | Storage(_)
            | Length(_)
            | LoadElement(_)
            | Buffer
            | FindMethod(_)
            | FrameEnv(_) => Type::WORD,
            Store(_)
            | StoreElement(_)
            | Barrier
            | EnvBarrier
            | KeepAlive
            | Sync
            | Consumed { .. }
            | Leave(_)
            | PopFrames { .. }
            | Checkpoint
            | Count { .. }
            | Jump
            | Branch
            | Switch
            | Return
            | Exit(_)
            | Unreachable => Type::NONE,
        }
    }
}
