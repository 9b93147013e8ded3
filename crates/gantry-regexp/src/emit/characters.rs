//! Looking at the text, which must be valid in its encoding. Nothing outside it is read even if it is not.

use super::{Emitter, TRUSTED};
use crate::byte_set::{ByteSet, Class};
use crate::program::{Anchor, Opening};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};

impl Emitter<'_, '_> {
    fn byte(&mut self, offset: i32) -> Value {
        let position = self.b.use_var(self.position);
        self.b.ins().uload8(I64, TRUSTED, position, offset)
    }

    fn is_among(&mut self, byte: Value, set: ByteSet) -> Value {
        let (range, is_inside) = match (set.as_range(), (!set).as_range()) {
            (Some(range), _) => (range, true),
            (_, Some(range)) => (range, false),
            _ => {
                let fill = || Box::new(std::array::from_fn(|byte| set.contains(byte as u8)));
                let table = self.tables.0.entry(set).or_insert_with(fill).as_ptr() as i64;
                let entry = self.plus(byte, table);
                return self.b.ins().load(I8, TRUSTED, entry, 0);
            }
        };
        let (first, last) = range.into_inner();
        if first == last {
            return self.compare_with(if is_inside { IntCC::Equal } else { IntCC::NotEqual }, byte, first);
        }
        let place = self.plus(byte, -i64::from(first));
        let condition = if is_inside { IntCC::UnsignedLessThanOrEqual } else { IntCC::UnsignedGreaterThan };
        self.compare_with(condition, place, last - first)
    }

    fn branch_on_byte(&mut self, byte: Value, set: ByteSet, target: Block) {
        if set != ByteSet::EMPTY {
            let is_among = self.is_among(byte, set);
            self.branch(is_among, true, target);
        }
    }

    fn branch_at(&mut self, place: Value, target: Block) {
        let position = self.b.use_var(self.position);
        let is_there = self.b.ins().icmp(IntCC::Equal, position, place);
        self.branch(is_there, true, target);
    }

    pub(super) fn expect_opening(&mut self, opening: Opening, otherwise: Block) {
        if opening != Opening::ANY {
            let admitted = self.b.create_block();
            self.branch_at(self.end, if opening.admits_end { admitted } else { otherwise });
            let byte = self.byte(0);
            self.branch_on_byte(byte, !opening.bytes, otherwise);
            self.enter(admitted);
        }
    }

    pub(super) fn literal(&mut self, mut bytes: &[u8]) {
        let after = self.add_to(self.position, bytes.len() as i64);
        let is_too_long = self.b.ins().icmp(IntCC::UnsignedGreaterThan, after, self.end);
        self.branch(is_too_long, true, self.fail);
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(1 << bytes.len().ilog2().min(3));
            let ty = Type::int_with_byte_size(part.len() as u16).expect("a power of two");
            let found = self.b.ins().load(ty, MemFlagsData::new().with_notrap(), after, -(bytes.len() as i32));
            let wanted = self.b.ins().iconst(ty, part.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte)));
            let is_same = self.b.ins().icmp(IntCC::Equal, found, wanted);
            self.branch(is_same, false, self.fail);
            bytes = rest;
        }
    }

    /// Moves past a character of the class, or goes to `otherwise`.
    pub(super) fn character(&mut self, class: Class, otherwise: Block) {
        let (single, longer) = match self.program.is_utf8 {
            true => (class.certain & ByteSet::ASCII, class.certain & ByteSet::LEADING),
            false => (class.certain, ByteSet::EMPTY),
        };
        let [is_single, done] = [(); 2].map(|()| self.b.create_block());
        self.branch_at(self.end, otherwise);
        let byte = self.byte(0);
        self.branch_on_byte(byte, single, is_single);
        self.branch_on_byte(byte, class.doubtful, self.give_up);
        if longer == ByteSet::EMPTY {
            self.jump(otherwise);
        } else {
            self.branch_on_byte(byte, !longer, otherwise);
            self.skip_longer_character(byte);
            self.jump(done);
        }
        self.b.switch_to_block(is_single);
        self.add_to(self.position, 1);
        self.enter(done);
    }

    fn skip_longer_character(&mut self, leading_byte: Value) {
        let mut after = self.add_to(self.position, 2);
        for least in [0xe0, 0xf0] {
            let is_longer = self.compare_with(IntCC::UnsignedGreaterThanOrEqual, leading_byte, least);
            let extra = self.b.ins().uextend(I64, is_longer);
            after = self.b.ins().iadd(after, extra);
        }
        let after = self.b.ins().umin(after, self.end);
        self.b.def_var(self.position, after);
    }

    /// Moves past as many characters of the class as there are, up to `most`, and goes to `done`.
    pub(super) fn consume(&mut self, class: Class, most: Option<u32>, done: Block) {
        if most.is_none() && class.certain == ByteSet::ALL {
            self.b.def_var(self.position, self.end);
            return self.jump(done);
        }
        let (left, limit) = (self.b.declare_var(I64), self.word(most.unwrap_or(0)));
        self.b.def_var(left, limit);
        let again = self.label();
        self.character(class, done);
        if most.is_some() {
            let left = self.add_to(left, -1);
            self.branch(left, false, done);
        }
        self.jump(again);
    }

    pub(super) fn back_or_fail(&mut self) {
        let again = self.label();
        self.branch_at(self.text, self.fail);
        self.add_to(self.position, -1);
        if self.program.is_utf8 {
            let byte = self.byte(0);
            self.branch_on_byte(byte, ByteSet::of(|byte| byte & 0xc0 == 0x80), again);
        }
    }

    pub(super) fn assert(&mut self, anchor: Anchor) {
        let holds = self.b.create_block();
        let place = match anchor {
            Anchor::TextStart | Anchor::LineStart => self.text,
            Anchor::SearchStart => self.search_start,
            Anchor::TextEnd | Anchor::LineEnd | Anchor::LastLineEnd => self.end,
        };
        self.branch_at(place, holds);
        if anchor == Anchor::LineStart {
            self.branch_at(self.end, self.fail);
        }
        if matches!(anchor, Anchor::LineStart | Anchor::LineEnd | Anchor::LastLineEnd) {
            let byte = self.byte(if anchor == Anchor::LineStart { -1 } else { 0 });
            self.branch_on_byte(byte, !ByteSet::only(b'\n'), self.fail);
        }
        if anchor == Anchor::LastLineEnd {
            let last = self.plus(self.end, -1);
            self.branch_at(last, holds);
        }
        self.jump(if matches!(anchor, Anchor::LineStart | Anchor::LineEnd) { holds } else { self.fail });
        self.b.switch_to_block(holds);
    }

    pub(super) fn word_boundary(&mut self, word: Class, is_wanted: bool) {
        let [before, after] = [(self.text, -1), (self.end, 0)].map(|(edge, offset)| {
            let (is_word, known, no) = (self.b.declare_var(I8), self.b.create_block(), self.b.ins().iconst(I8, 0));
            self.b.def_var(is_word, no);
            self.branch_at(edge, known);
            let byte = self.byte(offset);
            self.branch_on_byte(byte, word.doubtful, self.give_up);
            let answer = self.is_among(byte, word.certain);
            self.b.def_var(is_word, answer);
            self.enter(known);
            self.b.use_var(is_word)
        });
        let is_boundary = self.b.ins().icmp(IntCC::NotEqual, before, after);
        self.branch(is_boundary, !is_wanted, self.fail);
    }
}
