//! The stack of choices. An entry is a label and two words for the code that the label resumes.

use super::Emitter;
use crate::byte_set::{ByteSet, Class};
use crate::program::Times;
use crate::{FIRST_SLOT, MEMORY_WORDS, STACK_START};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value};

const ENTRY_BYTES: i64 = 24;
/// The label of an entry that holds an address and the word to put back there.
const UNDO: usize = 0;

impl Emitter<'_, '_> {
    /// The lowest entry stays through all attempts, and leads to `attempt_failed`.
    pub(super) fn start_stack(&mut self, attempt_failed: Block) {
        self.resumptions = vec![self.b.create_block(), attempt_failed];
        let label = self.word(1);
        self.store(self.memory, STACK_START, label);
    }

    pub(super) fn empty_stack(&mut self) {
        let top = self.plus(self.memory, 8 * STACK_START as i64 + ENTRY_BYTES);
        self.b.def_var(self.stack_top, top);
    }

    fn push(&mut self, label: usize, words: &[Value]) {
        let (top, limit) =
            (self.b.use_var(self.stack_top), self.plus(self.memory, 8 * MEMORY_WORDS as i64 - ENTRY_BYTES));
        let is_full = self.b.ins().icmp(IntCC::UnsignedGreaterThan, top, limit);
        self.branch(is_full, true, self.give_up);
        let label = self.word(label as i64);
        [label].iter().chain(words).enumerate().for_each(|(word, &value)| self.store(top, word, value));
        self.add_to(self.stack_top, ENTRY_BYTES);
    }

    pub(super) fn pop(&mut self) {
        self.add_to(self.stack_top, -ENTRY_BYTES);
    }

    /// A word of the entry that was popped last.
    fn popped(&mut self, word: usize) -> Value {
        let top = self.b.use_var(self.stack_top);
        self.load(top, word)
    }

    /// Pushes the position and `words`, and gives the block in which backtracking finds them.
    fn push_choice(&mut self, words: &[Value]) -> Block {
        let (position, resumption) = (self.b.use_var(self.position), self.b.create_block());
        self.push(self.resumptions.len(), &[&[position], words].concat());
        self.resumptions.push(resumption);
        resumption
    }

    fn resume(&mut self, resumption: Block) {
        self.b.switch_to_block(resumption);
        let position = self.popped(1);
        self.b.def_var(self.position, position);
    }

    pub(super) fn set_slot(&mut self, slot: usize, value: Value, is_undone: bool) {
        if is_undone {
            let entry =
                [self.plus(self.memory, 8 * (FIRST_SLOT + slot) as i64), self.load(self.memory, FIRST_SLOT + slot)];
            self.push(UNDO, &entry);
        }
        self.store(self.memory, FIRST_SLOT + slot, value);
    }

    /// The next byte often leaves only one way, and then nothing is pushed. Every loop passes here or counts its turns.
    pub(super) fn choose(&mut self, first: usize, second: usize, is_committed: bool) {
        self.spend_one();
        self.expect_opening(self.program.openings[first], self.blocks[second]);
        if !is_committed {
            self.expect_opening(self.program.openings[second], self.blocks[first]);
        }
        let resumption = self.push_choice(&[]);
        self.jump(self.blocks[first]);
        self.resume(resumption);
        self.jump(self.blocks[second]);
    }

    /// One entry stands for all the shorter runs.
    pub(super) fn run(&mut self, class: Class, times: Times, is_possessive: bool, next: usize) {
        self.repeat(times.least, |emitter| emitter.character(class, emitter.fail));
        let optional = times.most.map(|most| most - times.least);
        if optional == Some(0) {
            return self.jump(self.blocks[next]);
        }
        let (shortest_end, consumed) = (self.b.use_var(self.position), self.b.create_block());
        self.consume(class, optional, consumed);
        self.b.switch_to_block(consumed);
        let longest_end = self.b.use_var(self.position);
        let length = self.b.ins().isub(longest_end, shortest_end);
        self.spend(length);
        let opening = self.program.openings[next];
        if is_possessive || opening.bytes & class.possible() == ByteSet::EMPTY {
            return self.jump(self.blocks[next]);
        }

        let (limit, shorten) = (self.b.declare_var(I64), self.b.create_block());
        self.b.def_var(limit, shortest_end);
        let offer = self.label();
        let (position, shortest_end) = (self.b.use_var(self.position), self.b.use_var(limit));
        let is_shortest = self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, position, shortest_end);
        self.branch(is_shortest, true, self.blocks[next]);
        self.expect_opening(opening, shorten);
        let resumption = self.push_choice(&[shortest_end]);
        self.jump(self.blocks[next]);
        self.resume(resumption);
        let shortest_end = self.popped(2);
        self.b.def_var(limit, shortest_end);
        self.enter(shorten);
        if class.certain & !ByteSet::ASCII == ByteSet::EMPTY {
            self.add_to(self.position, -1);
        } else {
            self.back_or_fail();
        }
        self.jump(offer);
    }

    /// Keeps the entries that undo stores, as backtracking past the construct still needs them.
    pub(super) fn cut(&mut self, slot: usize) {
        let (old_top, mark) = (self.b.use_var(self.stack_top), self.load(self.memory, FIRST_SLOT + slot));
        let (cursor, done) = (self.b.declare_var(I64), self.b.create_block());
        self.b.def_var(cursor, mark);
        self.b.def_var(self.stack_top, mark);
        let again = self.label();
        let entry = self.b.use_var(cursor);
        let is_done = self.b.ins().icmp(IntCC::Equal, entry, old_top);
        self.branch(is_done, true, done);
        self.add_to(cursor, ENTRY_BYTES);
        let label = self.load(entry, 0);
        let is_undo = self.compare_with(IntCC::Equal, label, UNDO as i64);
        self.branch(is_undo, false, again);
        let words = [1, 2].map(|word| self.load(entry, word));
        self.push(UNDO, &words);
        self.jump(again);
        self.b.switch_to_block(done);
    }

    pub(super) fn backtrack(&mut self) {
        self.b.switch_to_block(self.resumptions[UNDO]);
        let (address, old) = (self.popped(1), self.popped(2));
        self.store(address, 0, old);
        self.enter(self.fail);
        self.spend_one();
        self.pop();
        let label = self.popped(0);
        let label = self.b.ins().ireduce(I32, label);
        let mut call = |block| self.b.func.dfg.block_call(block, &[]);
        let targets: Vec<_> = self.resumptions.iter().copied().map(&mut call).collect();
        let table = JumpTableData::new(call(self.give_up), &targets);
        let table = self.b.create_jump_table(table);
        self.b.ins().br_table(label, table);
    }
}
