//! Ruby objects, classes and shapes.

use crate::api::{self, Symbol};
use crate::raw::{CLASS_EXTENSION, read, write};
use crate::{Env, IseqRef, LAYOUT, text};
use gantry_bytecode::{ClassInfo, Core, Id, Kinds, Shape, Value, builtin_type, handler_tag};

pub const FROZEN: u64 = 1 << 11;
const SINGLETON: u64 = 1 << 13;
const SHAPE_HEAP_SHIFT: u32 = 22;
const SHAPE_FROZEN: u32 = 1 << 25;
pub(crate) const SHAPE_COMPLEX: u32 = 1 << 27;
const LARGEST_HEAP: u32 = 4;

#[inline(always)]
pub fn core(object: Core) -> Value {
    match object {
        Core::Integer => Symbol::rb_cInteger,
        Core::Float => Symbol::rb_cFloat,
        Core::Symbol => Symbol::rb_cSymbol,
        Core::NilClass => Symbol::rb_cNilClass,
        Core::TrueClass => Symbol::rb_cTrueClass,
        Core::FalseClass => Symbol::rb_cFalseClass,
        Core::String => Symbol::rb_cString,
        Core::Array => Symbol::rb_cArray,
        Core::Hash => Symbol::rb_cHash,
        Core::Range => Symbol::rb_cRange,
        Core::Regexp => Symbol::rb_cRegexp,
        Core::Enumerator => Symbol::rb_cEnumerator,
        Core::Proc => Symbol::rb_cProc,
        Core::FrozenCore => Symbol::rb_mRubyVMFrozenCore,
        Core::BlockParamProxy => Symbol::rb_block_param_proxy,
        Core::NilString => return api::rb_nil_to_s(Value::NIL),
    }
    .value()
}

#[inline]
pub fn is_single_ractor() -> bool {
    Symbol::ruby_single_main_ractor.value() != Value::FALSE
}

/// Whether C calls are being traced.
#[inline]
pub fn traces_c_calls() -> bool {
    read::<u32>(Symbol::ruby_vm_c_events_enabled.address(), 0) != 0
}

pub fn traces_allocations() -> bool {
    i64::from(read::<u32>(Symbol::ruby_vm_event_flags.address(), 0)) & LAYOUT.allocation_event != 0
}

pub fn warns_about_unused_blocks() -> bool {
    const STRICT_UNUSED_BLOCK: i32 = 4;
    read::<Value>(api::rb_ruby_verbose_ptr(), 0).is_truthy() || api::rb_warning_category_enabled_p(STRICT_UNUSED_BLOCK)
}

/// The classes for which the VM's basic operator number `operator` has been redefined.
#[inline]
pub fn redefinitions(operator: i32) -> u16 {
    read(Symbol::ruby_vm_redefined_flag.address(), 2 * operator)
}

#[inline]
pub fn flags(object: Value) -> u64 {
    read(object.0, 0)
}

#[inline]
pub fn set_flags(object: Value, flags: u64) {
    write(object.0, 0, flags);
}

#[inline]
pub fn builtin_type_of(object: Value) -> u64 {
    flags(object) & builtin_type::MASK
}

#[inline]
pub fn kind_of(value: Value) -> Kinds {
    const BY_TYPE: [Kinds; 32] = {
        let (mut table, mut index) = ([Kinds::OTHER; 32], 0);
        while index < builtin_type::KINDS.len() {
            table[builtin_type::KINDS[index].0 as usize] = builtin_type::KINDS[index].1;
            index += 1;
        }
        table
    };
    value.immediate_kind().unwrap_or_else(|| BY_TYPE[builtin_type_of(value) as usize])
}

/// `FALSE` for a hidden object.
#[inline]
pub fn class_of(value: Value) -> Value {
    match value.immediate_kind() {
        None => read(value.0, LAYOUT.class),
        Some(Kinds::FIXNUM) => core(Core::Integer),
        Some(Kinds::FLONUM) => core(Core::Float),
        Some(Kinds::STATIC_SYMBOL) => core(Core::Symbol),
        Some(Kinds::TRUE) => core(Core::TrueClass),
        Some(Kinds::FALSE) => core(Core::FalseClass),
        Some(_) => core(Core::NilClass),
    }
}

/// Whether `value` is an object that Ruby code could hold, rather than an iseq, method entry or the like.
pub fn is_visible(value: Value) -> bool {
    !value.is_heap() || builtin_type_of(value) < 0x16
}

#[inline]
pub fn shape_of(value: Value) -> u32 {
    if value.is_heap() { read(value.0, LAYOUT.shape) } else { 0 }
}

/// Also true of an object that only has an `object_id`.
#[inline]
pub fn has_ivars(object: Value) -> bool {
    shape_of(object) & (!(!0 << SHAPE_HEAP_SHIFT) | SHAPE_COMPLEX) != 0
}

#[inline]
pub fn has_finalizer(object: Value) -> bool {
    flags(object) & 1 << 7 != 0
}

fn embedded_capacity(heap: u32) -> u32 {
    ((LAYOUT.smallest_slot << heap) - LAYOUT.object_fields as u32) / 8
}

pub fn shape(id: u32) -> Shape {
    Shape {
        is_frozen: id & SHAPE_FROZEN != 0,
        is_complex: id & SHAPE_COMPLEX != 0,
        embedded_capacity: (id >> SHAPE_HEAP_SHIFT & 7).checked_sub(1).map_or(0, embedded_capacity),
        capacity: api::rb_jit_shape_capacity(id).into(),
    }
}

/// The shape of a new instance, if the class allocates plain objects.
pub fn initial_shape(class: Value) -> Option<u32> {
    let is_ordinary = builtin_type_of(class) == builtin_type::CLASS && flags(class) & SINGLETON == 0;
    let is_plain = is_ordinary
        && api::rb_zjit_class_initialized_p(class)
        && api::rb_get_alloc_func(class) == Symbol::rb_class_allocate_instance.address();
    let expected = u32::from(read::<u16>(class.0, CLASS_EXTENSION + 120));
    is_plain.then(|| {
        ((0..=LARGEST_HEAP).find(|&heap| embedded_capacity(heap) >= expected).unwrap_or(0) + 1) << SHAPE_HEAP_SHIFT
    })
}

/// Makes a plain object with the given shape and fields, which must fit into it.
pub fn new_object(class: Value, shape_id: u32, fields: &[Value]) -> Value {
    let bytes = LAYOUT.object_fields as usize + 8 * shape(shape_id).embedded_capacity as usize;
    let object =
        api::rb_wb_protected_newobj_of(crate::Context::current().0, class, builtin_type::OBJECT, shape_id, bytes);
    (0..).zip(fields).for_each(|(index, &field)| write(object.0, LAYOUT.object_fields + 8 * index, field));
    object
}

pub fn class_info(class: Value) -> ClassInfo {
    let is_class = builtin_type_of(class) == builtin_type::CLASS;
    ClassInfo {
        real: if is_class { api::rb_class_real(class) } else { class },
        attached: (is_class && flags(class) & SINGLETON != 0).then(|| read(class.0, CLASS_EXTENSION + 112)),
        depth: is_class.then(|| read::<u16>(class.0, LAYOUT.class_depth).into()),
    }
}

pub fn is_singleton_class(value: Value) -> bool {
    kind_of(value) == Kinds::MODULE && class_info(value).attached.is_some()
}

/// The class where a search goes on after the methods of `class` itself; `FALSE` at the end of the chain.
pub fn next_in_ancestry(class: Value) -> Value {
    read(read::<u64>(class.0, CLASS_EXTENSION + 96), CLASS_EXTENSION + 8)
}

pub fn intern(name: &str) -> Id {
    api::rb_intern2(name.as_ptr(), name.len())
}

/// The identifier of a Symbol or String, if it already has one, as the name of any method has.
#[inline]
pub fn existing_name(mut value: Value) -> Option<Id> {
    let name = match kind_of(value) {
        Kinds::STATIC_SYMBOL => Id(value.0 >> 8),
        Kinds::DYNAMIC_SYMBOL => read(value.0, 32),
        Kinds::STRING if !crate::is_broken(value) => api::rb_check_id(&mut value),
        _ => return None,
    };
    // The low bits only give a category.
    (name.0 >> 4 != 0).then_some(name)
}

pub fn name_of(id: Id) -> String {
    api::rb_id2str(id).non_null().map(text).unwrap_or_default()
}

#[inline]
pub fn float_value(float: Value) -> f64 {
    float.as_flonum().unwrap_or_else(|| read(float.0, LAYOUT.float_value))
}

#[inline]
pub fn new_float(number: f64) -> Value {
    Value::flonum(number).unwrap_or_else(|| api::rb_float_new_in_heap(number))
}

#[inline]
pub fn is_rational(value: Value) -> bool {
    value.is_heap() && builtin_type_of(value) == 0x0f
}

/// The address of what a typed data object wraps.
#[inline]
pub(crate) fn typed_data(object: Value) -> u64 {
    const IS_EMBEDDED: u64 = 1;
    let data = object.0 + LAYOUT.data_pointer as u64;
    if read::<u64>(object.0, 24) & IS_EMBEDDED != 0 { data } else { read(data, 0) }
}

/// The object and method that an Enumerator calls, if it passes no arguments and is not lazy.
#[inline]
pub fn enumerated(enumerator: Value) -> Option<(Value, Id)> {
    let [object, name, arguments, _, _, _, _, _, _, procs]: [Value; 10] = read(typed_data(enumerator), 0);
    (object != Value::UNDEF && arguments == Value::FALSE && !procs.is_truthy()).then_some((object, Id(name.0)))
}

pub fn range_bounds(range: Value) -> (Value, Value, bool) {
    let [begin, end, excludes_end]: [Value; 3] = read(range.0, LAYOUT.structure.embedded);
    (begin, end, excludes_end.is_truthy())
}

/// Whether the lexical scope of the running code has refinements.
pub fn uses_refinements() -> bool {
    api::rb_vm_cref().non_null().is_some_and(|scope| read::<Value>(scope.0, 8) != Value::NIL)
}

/// A Ruby block with what it has captured.
#[derive(Clone, Copy)]
pub struct CapturedBlock {
    pub receiver: Value,
    pub env: Env,
    pub iseq: IseqRef,
    pub is_lambda: bool,
}

impl CapturedBlock {
    #[inline]
    fn at(address: u64, is_lambda: bool) -> Self {
        let [receiver, env, iseq] = LAYOUT.block_words.map(|offset| read::<u64>(address, offset));
        Self { receiver: Value(receiver), env: Env(env), iseq: IseqRef(Value(iseq)), is_lambda }
    }

    /// For a literal block's handler, or a Proc made from a Ruby block.
    #[inline]
    pub fn of(handler: u64) -> Option<Self> {
        if handler & handler_tag::MASK == handler_tag::ISEQ {
            return Some(Self::at(handler & !handler_tag::MASK, false));
        }
        (Value(handler).is_heap() && builtin_type_of(Value(handler)) == builtin_type::DATA).then_some(())?;
        let block: u64 = read(handler, LAYOUT.data_pointer);
        let is_ruby = read::<u32>(block, 24) == 0;
        is_ruby.then(|| Self::at(block, read::<u8>(block, LAYOUT.proc_flags) & 2 != 0))
    }
}

/// Writes a word of the VM stack. A loop of these is short, and must not become vector code or a call.
#[inline]
pub fn write_stack(address: u64, word: u64) {
    // SAFETY: as for `raw::write`; the stack is aligned.
    unsafe { (address as *mut u64).write_volatile(word) }
}
