//! Steps to Cranelift IR.

mod backtracking;
mod characters;

use crate::byte_set::ByteSet;
use crate::program::{Opening, Program, Step, Stored, Times};
use crate::{BUDGET, FIRST_SLOT, MATCH_START, Outcome};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Variable};
use rustc_hash::FxHashMap;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// The byte tables that a matcher reads. They must outlive it.
#[derive(Default)]
pub struct Tables(FxHashMap<ByteSet, Box<[bool; 256]>>);

impl Tables {
    pub fn bytes(&self) -> usize {
        256 * self.0.len()
    }
}

struct Emitter<'a, 'f> {
    b: &'a mut FunctionBuilder<'f>,
    program: &'a Program,
    tables: &'a mut Tables,
    memory: Value,
    text: Value,
    end: Value,
    search_start: Value,
    position: Variable,
    /// Where the attempt under way started.
    start: Variable,
    stack_top: Variable,
    budget: Variable,
    /// By step.
    blocks: Vec<Block>,
    /// Where backtracking goes on, by the label of a stack entry.
    resumptions: Vec<Block>,
    fail: Block,
    give_up: Block,
}

/// Fills `builder`'s empty function with the matcher.
pub fn emit(program: &Program, builder: &mut FunctionBuilder<'_>, tables: &mut Tables) {
    let word = AbiParam::new(I64);
    builder.func.signature = Signature { params: vec![word; 6], returns: vec![word], call_conv: CallConv::SystemV };
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [memory, text, end, first, last, search_start] = builder.block_params(entry).try_into().expect("six words");
    let [position, start, stack_top, budget] = [(); 4].map(|()| builder.declare_var(I64));
    let [fail, give_up] = [(); 2].map(|()| builder.create_block());
    let blocks = program.steps.iter().map(|_| builder.create_block()).collect();
    let mut emitter = Emitter {
        b: builder,
        program,
        tables,
        memory,
        text,
        end,
        search_start,
        position,
        start,
        stack_top,
        budget,
        blocks,
        resumptions: vec![],
        fail,
        give_up,
    };
    emitter.search(first, last);
    for (index, step) in program.steps.iter().enumerate() {
        emitter.b.switch_to_block(emitter.blocks[index]);
        emitter.step(index, step);
    }
    emitter.backtrack();
    emitter.b.set_cold_block(give_up);
    emitter.b.switch_to_block(give_up);
    emitter.finish(Outcome::GaveUp);
}

impl Emitter<'_, '_> {
    fn word(&mut self, number: impl Into<i64>) -> Value {
        self.b.ins().iconst(I64, number.into())
    }

    fn plus(&mut self, value: Value, number: impl Into<i64>) -> Value {
        let number = self.word(number);
        self.b.ins().iadd(value, number)
    }

    fn compare_with(&mut self, condition: IntCC, value: Value, number: impl Into<i64>) -> Value {
        let number = self.word(number);
        self.b.ins().icmp(condition, value, number)
    }

    /// Adds to a variable, and gives its new value.
    fn add_to(&mut self, variable: Variable, number: impl Into<i64>) -> Value {
        let old = self.b.use_var(variable);
        let new = self.plus(old, number);
        self.b.def_var(variable, new);
        new
    }

    fn load(&mut self, base: Value, word: usize) -> Value {
        self.b.ins().load(I64, TRUSTED, base, 8 * word as i32)
    }

    fn store(&mut self, base: Value, word: usize, value: Value) {
        self.b.ins().store(TRUSTED, value, base, 8 * word as i32);
    }

    fn jump(&mut self, target: Block) {
        self.b.ins().jump(target, &[]);
    }

    /// Goes to `target` if `condition` is `expected`, and else goes on in a new block.
    fn branch(&mut self, condition: Value, expected: bool, target: Block) {
        let other = self.b.create_block();
        let (if_true, if_false) = if expected { (target, other) } else { (other, target) };
        self.b.ins().brif(condition, if_true, &[], if_false, &[]);
        self.b.switch_to_block(other);
    }

    /// Goes on in a new block, which others can go to as well.
    fn label(&mut self) -> Block {
        let block = self.b.create_block();
        self.enter(block);
        block
    }

    fn enter(&mut self, block: Block) {
        self.jump(block);
        self.b.switch_to_block(block);
    }

    fn finish(&mut self, outcome: Outcome) {
        let outcome = self.word(outcome as i64);
        self.b.ins().return_(&[outcome]);
    }

    fn spend(&mut self, amount: Value) {
        let budget = self.b.use_var(self.budget);
        let left = self.b.ins().isub(budget, amount);
        self.b.def_var(self.budget, left);
        let is_spent = self.compare_with(IntCC::SignedLessThan, left, 0);
        self.branch(is_spent, true, self.give_up);
    }

    fn spend_one(&mut self) {
        let one = self.word(1);
        self.spend(one);
    }

    /// Tries each start from `first` to `last` at which a match can open.
    fn search(&mut self, first: Value, last: Value) {
        let [advance, not_found, attempt_failed] = [(); 3].map(|()| self.b.create_block());
        let (budget, zero) = (self.load(self.memory, BUDGET), self.word(0));
        self.b.def_var(self.budget, budget);
        self.b.def_var(self.position, first);
        (1..=self.program.groups).for_each(|group| self.store(self.memory, FIRST_SLOT + 2 * group + 1, zero));
        self.start_stack(attempt_failed);

        let scan = self.label();
        let whole_characters = if self.program.is_utf8 { ByteSet::ASCII | ByteSet::LEADING } else { ByteSet::ALL };
        let opening = self.program.openings[0];
        self.expect_opening(Opening { bytes: opening.bytes & whole_characters, ..opening }, advance);
        let position = self.b.use_var(self.position);
        self.b.def_var(self.start, position);
        self.store(self.memory, FIRST_SLOT, position);
        self.empty_stack();
        self.jump(self.blocks[0]);

        self.b.switch_to_block(attempt_failed);
        let start = self.b.use_var(self.start);
        self.b.def_var(self.position, start);
        let is_last = self.b.ins().icmp(IntCC::Equal, start, last);
        self.branch(is_last, true, not_found);
        if let Some(class) = self.program.leading_run() {
            self.consume(class, None, advance);
        } else {
            self.jump(advance);
        }

        self.b.switch_to_block(advance);
        let position = self.add_to(self.position, 1);
        let is_left = self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, position, last);
        self.branch(is_left, true, scan);
        self.enter(not_found);
        let budget = self.b.use_var(self.budget);
        self.store(self.memory, BUDGET, budget);
        self.finish(Outcome::NotFound);
    }

    fn step(&mut self, index: usize, step: &Step) {
        match *step {
            Step::Literal(ref bytes) => self.literal(bytes),
            Step::Character(class) => self.character(class, self.fail),
            Step::Assert(anchor) => self.assert(anchor),
            Step::WordBoundary { word, is_wanted } => self.word_boundary(word, is_wanted),
            Step::Back(count) => self.repeat(count, Self::back_or_fail),
            Step::Commit => self.pop(),
            Step::Cut(slot) => self.cut(slot),
            Step::Store { slot, value, is_undone } => {
                let value = match value {
                    Stored::Zero => self.word(0),
                    Stored::Position => self.b.use_var(self.position),
                    Stored::StackTop => self.b.use_var(self.stack_top),
                };
                self.set_slot(slot, value, is_undone);
            }
            Step::Return(slot) => {
                let position = self.load(self.memory, FIRST_SLOT + slot);
                self.b.def_var(self.position, position);
            }
            Step::IfUnmoved { slot, exit } => {
                let (earlier, position) = (self.load(self.memory, FIRST_SLOT + slot), self.b.use_var(self.position));
                let is_unmoved = self.b.ins().icmp(IntCC::Equal, earlier, position);
                self.branch(is_unmoved, true, exit.map_or(self.give_up, |exit| self.blocks[exit]));
            }
            Step::Run { class, times, is_possessive, next } => return self.run(class, times, is_possessive, next),
            Step::Choice { first, second, is_committed } => return self.choose(first, second, is_committed),
            Step::Count { slot, times, is_greedy, body } => {
                return self.count(slot, times, is_greedy, [body, index + 1]);
            }
            Step::Jump(target) => return self.jump(self.blocks[target]),
            Step::Fail => return self.jump(self.fail),
            Step::Accept => return self.accept(),
        }
        self.jump(self.blocks[index + 1]);
    }

    fn repeat(&mut self, count: u32, mut body: impl FnMut(&mut Self)) {
        if count <= 2 {
            return (0..count).for_each(|_| body(self));
        }
        let (left, count) = (self.b.declare_var(I64), self.word(count));
        self.spend(count);
        self.b.def_var(left, count);
        let again = self.label();
        body(self);
        let left = self.add_to(left, -1);
        self.branch(left, true, again);
    }

    fn count(&mut self, slot: usize, times: Times, is_greedy: bool, [body, exit]: [usize; 2]) {
        self.spend_one();
        let earlier = self.load(self.memory, FIRST_SLOT + slot);
        let turns = self.plus(earlier, 1);
        self.set_slot(slot, turns, true);
        if let Some(most) = times.most {
            let is_done = self.compare_with(IntCC::SignedGreaterThanOrEqual, turns, most);
            self.branch(is_done, true, self.blocks[exit]);
        }
        let needs_more = self.compare_with(IntCC::SignedLessThan, turns, times.least);
        self.branch(needs_more, true, self.blocks[body]);
        if is_greedy { self.choose(body, exit, false) } else { self.choose(exit, body, false) }
    }

    fn accept(&mut self) {
        let (start, end) = (self.b.use_var(self.start), self.b.use_var(self.position));
        let kept = self.load(self.memory, FIRST_SLOT);
        let kept = self.b.ins().umin(kept, end);
        for (word, value) in [(MATCH_START, start), (FIRST_SLOT, kept), (FIRST_SLOT + 1, end)] {
            self.store(self.memory, word, value);
        }
        self.finish(Outcome::Found);
    }
}
