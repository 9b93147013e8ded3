//! Instances of Struct and Data.

use crate::api::{self, Symbol};
use crate::heap::allocate;
use crate::raw::write;
use crate::{LAYOUT, elements, flags};
use gantry_bytecode::{StructLayout, Value, builtin_type};

/// Set if there is no word for instance variables after the members.
const HAS_NO_FIELDS_WORD: u64 = 1 << 20;

/// Learns from an instance that the VM makes.
pub fn struct_layout(class: Value) -> Option<StructLayout> {
    let is_ordinary = crate::builtin_type_of(class) == builtin_type::CLASS && !crate::is_singleton_class(class);
    let is_struct = is_ordinary
        && api::rb_zjit_class_initialized_p(class)
        && api::rb_get_alloc_func(class) == Symbol::struct_alloc.address();
    let has_members = |class: Value| api::rb_attr_get(class, crate::intern("__members__")) != Value::NIL;
    let sample = (is_struct && has_members(class)).then(|| api::rb_obj_alloc(class))?;
    if api::rb_class_inherited_p(class, Symbol::rb_cData.value()) == Value::TRUE {
        api::rb_obj_freeze(sample);
    }
    // Hidden from `ObjectSpace`.
    write(sample.0, LAYOUT.class, Value::FALSE);
    let (members, keyword_init) =
        (elements(api::rb_struct_s_members(class)).to_vec(), api::rb_struct_s_keyword_init(class));
    (flags(sample) & LAYOUT.structure.mask as u64 != 0).then(|| StructLayout {
        words: members.len() + usize::from(flags(sample) & HAS_NO_FIELDS_WORD == 0),
        members,
        flags: flags(sample),
        takes_keywords: (keyword_init != Value::NIL).then_some(keyword_init.is_truthy()),
    })
}

pub fn new_struct(class: Value, flags: u64, words: &[Value]) -> Value {
    let object = allocate(class, flags, LAYOUT.structure.embedded as usize + 8 * words.len());
    (0..).zip(words).for_each(|(index, &word)| write(object.0, LAYOUT.structure.embedded + 8 * index, word));
    object
}
