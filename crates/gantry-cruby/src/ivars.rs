//! Instance variables of objects whose shape is only known at run time. For one Ractor.

use crate::cache::Cache;
use crate::heap::barrier;
use crate::raw::{read, storage, write};
use crate::string::CHILLED;
use crate::{FROZEN, LAYOUT, SHAPE_COMPLEX, api, builtin_type_of, flags, shape_of};
use gantry_bytecode::{Id, Value, builtin_type};

const ABSENT: u64 = u64::MAX;

/// By shape and name. Shapes never change or go.
static INDICES: Cache<2048> = Cache::new();
/// The shape after a write, above the index written, if the object need not grow for it.
static WRITES: Cache<1024> = Cache::new();

#[inline]
fn has_indexed_fields(object: Value) -> bool {
    object.is_heap() && builtin_type_of(object) == builtin_type::OBJECT && shape_of(object) & SHAPE_COMPLEX == 0
}

#[inline]
fn index(shape: u32, name: Id) -> u64 {
    INDICES
        .get((shape.into(), name.0))
        .unwrap_or_else(|| INDICES.insert((shape.into(), name.0), ivar_index(shape, name).map_or(ABSENT, u64::from)))
}

pub fn ivar_index(shape: u32, name: Id) -> Option<u32> {
    let mut index = 0;
    api::rb_shape_get_iv_index(shape, name, &mut index).then_some(index.into())
}

#[inline]
pub fn get_ivar(object: Value, name: Id) -> Value {
    match has_indexed_fields(object).then(|| index(shape_of(object), name)) {
        None => api::rb_attr_get(object, name),
        Some(ABSENT) => Value::NIL,
        Some(index) => read(storage(object.0, LAYOUT.fields) + 8 * index, 0),
    }
}

/// `None`, with nothing done, if the write could raise or warn.
#[inline]
pub fn set_ivar(object: Value, name: Id, value: Value) -> Option<Value> {
    let key = (u64::from(shape_of(object)), name.0);
    let Some(known) = has_indexed_fields(object).then(|| WRITES.get(key)).flatten() else {
        return set_through_vm(object, name, value);
    };
    write(storage(object.0, LAYOUT.fields) + 8 * u64::from(known as u32), 0, value);
    write(object.0, LAYOUT.shape, (known >> 32) as u32);
    barrier(object, value);
    Some(value)
}

fn set_through_vm(object: Value, name: Id, value: Value) -> Option<Value> {
    const PERFORMANCE_WARNINGS: i32 = 3;
    let is_chilled = || builtin_type_of(object) == builtin_type::STRING && flags(object) & CHILLED != 0;
    let is_writable = object.is_heap() && flags(object) & FROZEN == 0 && !is_chilled();
    (is_writable && !api::rb_warning_category_enabled_p(PERFORMANCE_WARNINGS)).then_some(())?;
    let before = shape_of(object);
    api::rb_ivar_set(object, name, value);
    let after = shape_of(object);
    if has_indexed_fields(object) && api::rb_jit_shape_capacity(before) == api::rb_jit_shape_capacity(after) {
        WRITES.insert((before.into(), name.0), u64::from(after) << 32 | index(after, name));
    }
    Some(value)
}
