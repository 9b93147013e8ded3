//! Execution contexts, control frames and environments.

use crate::raw::{read, slice, write};
use crate::{IseqRef, LAYOUT, api, write_stack};
use gantry_bytecode::{Value, frame_flags, handler_tag};

/// The state of one fiber.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Context(pub u64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ControlFrame(pub u64);

/// Points at the flags word, above a frame's locals.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Env(pub u64);

const ERROR_INFO: i32 = 128;
const TAG_BREAK: i32 = 2;
const THROW_DATA: i32 = 3;
const INTERNAL_OBJECT: u64 = 0x1a;
const SPECIAL_VARIABLES: u64 = 2;
const METHOD_ENTRY: u64 = 6;

impl Context {
    #[inline]
    pub fn current() -> Self {
        Self(api::rb_current_ec_noinline())
    }

    #[inline]
    pub fn frame(self) -> ControlFrame {
        read(self.0, LAYOUT.context_frame)
    }

    #[inline]
    pub fn set_frame(self, frame: ControlFrame) {
        // A profiler's signal handler must find the frame complete.
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
        write(self.0, LAYOUT.context_frame, frame);
    }

    #[inline]
    pub fn is_interrupted(self) -> bool {
        read::<u32>(self.0, LAYOUT.context_interrupts) & !read::<u32>(self.0, LAYOUT.context_interrupt_mask) != 0
    }

    /// Bytes of the half of the machine stack that compiled code may use.
    #[inline]
    pub fn machine_stack_left(self) -> i64 {
        let here = 0u8;
        let used = read::<i64>(self.0, LAYOUT.context_stack_start) - (&raw const here) as i64;
        (read::<i64>(self.0, LAYOUT.context_stack_size) >> 1) - used
    }

    /// The words of this fiber's machine stack, from the caller's frame outwards. It must be the running one.
    #[inline(always)]
    pub fn machine_stack(self) -> impl Iterator<Item = usize> {
        let here = 0u64;
        let addresses = (&raw const here) as u64..read(self.0, LAYOUT.context_stack_start);
        // SAFETY: the stack is mapped up to its start, and any bits make a word.
        addresses.step_by(8).map(|address| unsafe { (address as *const usize).read_volatile() })
    }

    pub fn set_missing_reason(self, reason: u8) {
        write(self.0, LAYOUT.context_missing_reason, reason);
    }

    pub fn error_info(self) -> Value {
        read(self.0, ERROR_INFO)
    }

    pub fn set_error_info(self, error: Value) {
        write(self.0, ERROR_INFO, error);
    }

    /// Pushes a frame whose locals end at `top`, as the VM does. `header` is method entry, link and flags.
    #[inline]
    pub fn push_frame(self, iseq: IseqRef, pc: u64, receiver: Value, top: u64, header: [u64; 3]) -> ControlFrame {
        let frame = ControlFrame(self.frame().0 - LAYOUT.frame_size as u64);
        let fill = |start: u64, words: &[u64]| {
            (0..).zip(words).for_each(|(index, &word)| write_stack(start + 8 * index, word))
        };
        fill(top, &header);
        fill(frame.0, &[pc, top + 24, iseq.0.0, receiver.0, top + 16, 0, 0]);
        self.set_frame(frame);
        frame
    }

    /// Raises SystemStackError unless one more frame fits, with its stack up to `top`.
    #[inline]
    pub fn ensure_room(self, top: u64) {
        if self.frame().0 <= top + 2 * LAYOUT.frame_size as u64 {
            api::rb_ec_stack_overflow(self.0, 0);
        }
    }

    /// Drops the native frames above the interpreter, which pushes `value` on the top VM frame and goes on there.
    pub fn unwind_to_interpreter(self, value: Value) -> ! {
        self.throw(self.frame().jump_record(value, TAG_BREAK))
    }

    /// Starts unwinding with the result of a `throw` instruction.
    pub fn throw(self, thrown: Value) -> ! {
        const TAG_RAISE: i32 = 6;
        const TAG_THROW: i32 = 7;
        const TAG_FATAL: i32 = 8;
        let state = match crate::kind_of(thrown) {
            gantry_bytecode::Kinds::FIXNUM => TAG_FATAL,
            kind if kind.within(gantry_bytecode::Kinds::SYMBOL) => TAG_THROW,
            _ if thrown.is_heap() && crate::builtin_type_of(thrown) == INTERNAL_OBJECT => read(thrown.0, 32),
            _ => TAG_RAISE,
        };
        self.set_error_info(thrown);
        api::rb_jump_tag(state)
    }
}

impl ControlFrame {
    #[inline]
    fn word<T: Copy>(self, index: usize) -> T {
        read(self.0, LAYOUT.frame_words[index])
    }

    #[inline]
    pub fn caller(self) -> Self {
        Self(self.0 + LAYOUT.frame_size as u64)
    }

    #[inline]
    pub fn at_depth(self, depth: u32) -> Self {
        Self(self.0 - u64::from(depth) * LAYOUT.frame_size as u64)
    }

    /// The address of the next instruction.
    #[inline]
    pub fn pc(self) -> u64 {
        self.word(0)
    }

    #[inline]
    pub fn sp(self) -> u64 {
        self.word(1)
    }

    #[inline]
    pub fn iseq(self) -> IseqRef {
        self.word(2)
    }

    #[inline]
    pub fn receiver(self) -> Value {
        self.word(3)
    }

    #[inline]
    pub fn env(self) -> Env {
        self.word(4)
    }

    /// A word that the VM clears on push and leaves to the JIT.
    #[inline]
    pub fn mark(self) -> u64 {
        self.word(6)
    }

    /// A profiler's signal handler reads the iseq only where it finds a pc.
    pub fn set_code(self, pc: u64, iseq: IseqRef) {
        for (index, word) in [(0, 0), (2, iseq.0.0), (0, pc)] {
            self.set_word(index, word);
            std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
        }
    }

    pub fn set_mark(self, mark: u64) {
        self.set_word(6, mark);
    }

    #[inline]
    pub fn set_word(self, index: usize, value: u64) {
        write(self.0, LAYOUT.frame_words[index], value);
    }

    /// The top `count` operands.
    #[inline]
    pub fn operands<'a>(self, count: usize) -> &'a [Value] {
        slice(self.sp() - 8 * count as u64, count)
    }

    #[inline]
    pub fn peek(self, depth: usize) -> Value {
        self.operands(depth + 1)[0]
    }

    #[inline]
    pub fn pop(self, count: usize) {
        self.set_word(1, self.sp() - 8 * count as u64);
    }

    #[inline]
    pub fn push(self, value: Value) {
        write(self.sp(), 0, value);
        self.set_word(1, self.sp() + 8);
    }

    pub fn stack_height(self) -> u32 {
        ((self.sp() - api::rb_vm_base_ptr(self.0)) / 8) as u32
    }

    /// The operands of the instruction of `words` words that ends at the pc.
    #[inline]
    pub fn instruction_operands<'a>(self, words: u32) -> &'a [u64] {
        slice(self.pc() - 8 * u64::from(words - 1), words as usize - 1)
    }

    /// The handler for the literal block that the frame is passing.
    #[inline]
    pub fn block_handler(self) -> u64 {
        (self.0 + LAYOUT.frame_words[3] as u64) | handler_tag::ISEQ
    }

    pub fn of_block_handler(handler: u64) -> Self {
        Self((handler & !handler_tag::MASK) - LAYOUT.frame_words[3] as u64)
    }

    /// The VM's record of a `break` to this frame or a `return` from it. `kind` is as for the `throw` instruction.
    pub fn jump_record(self, value: Value, kind: i32) -> Value {
        let record = api::rb_imemo_new(THROW_DATA, Value::FALSE, 40, false);
        write(record.0, 16, [value.0, self.0, kind as u64]);
        record
    }
}

fn internal_type(object: Value) -> u64 {
    read::<u64>(object.0, 0) >> 12 & 0xf
}

impl Env {
    #[inline]
    pub fn from_link(link: u64) -> Self {
        Self(link & !handler_tag::MASK)
    }

    /// The word `offset` places below the flags.
    #[inline]
    pub fn get(self, offset: u32) -> Value {
        read(self.0, -8 * offset as i32)
    }

    #[inline]
    pub fn flags(self) -> u64 {
        self.get(0).0
    }

    pub fn set_flags(self, flags: u64) {
        write(self.0, 0, flags);
    }

    #[inline]
    pub fn link(self) -> u64 {
        self.get(1).0
    }

    /// The object that owns the environment, once it has escaped.
    #[inline]
    pub fn owner(self) -> Option<Value> {
        (self.flags() & frame_flags::ESCAPED != 0).then(|| read(self.0, 8))
    }

    #[inline]
    pub fn parent(self) -> Option<Self> {
        (self.flags() & frame_flags::LOCAL == 0).then(|| Self::from_link(self.link()))
    }

    /// This environment and those around it.
    #[inline]
    pub fn chain(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |env| env.parent())
    }

    /// The block of the method that the environment belongs to.
    #[inline]
    pub fn method_block(self) -> u64 {
        // A file or class body keeps its `Ruby::Box` there instead.
        let is_body = |env: &Self| matches!(env.flags() >> 16 & 0x7fff, 0x3333 | 0x4444);
        self.chain().last().filter(|env| !is_body(env)).map_or(0, Self::link)
    }

    /// The `count` locals, in the order of their indices.
    #[inline]
    pub fn locals<'a>(self, count: u32) -> &'a [Value] {
        slice(self.0 - 8 * u64::from(count + 2), count as usize)
    }

    /// The method entries and lexical scopes that a frame with this method word and link sees, innermost first, each
    /// with whether it is a method entry.
    #[inline]
    pub fn definitions(method: Value, link: u64, flags: u64) -> impl Iterator<Item = (Value, bool)> {
        let outer = (flags & frame_flags::LOCAL == 0).then(|| Self::from_link(link));
        let words = std::iter::once(method).chain(outer.into_iter().flat_map(Self::chain).map(|env| env.get(2)));
        let unwrapped = |word: Value| {
            if internal_type(word) == SPECIAL_VARIABLES { read::<Value>(word.0, 8).non_null() } else { Some(word) }
        };
        words
            .filter_map(move |word| unwrapped(word.non_null()?))
            .map(|word| (word, internal_type(word) == METHOD_ENTRY))
    }
}
