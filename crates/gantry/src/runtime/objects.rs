//! Operations on variables and on objects of any class that run no Ruby code. `UNDEF` means that they declined and did nothing.

use gantry_bytecode::{Id, Kinds, Value};
use gantry_cruby::{Global, api, class_of, has_ivars, kind_of};

pub extern "C" fn get_ivar(object: Value, name: Id) -> Value {
    gantry_cruby::get_ivar(object, name)
}

pub extern "C" fn set_ivar(object: Value, name: Id, value: Value) -> Value {
    gantry_cruby::set_ivar(object, name, value).unwrap_or(Value::UNDEF)
}

pub extern "C" fn get_global(global: Global) -> Value {
    global.get().unwrap_or(Value::UNDEF)
}

pub extern "C" fn set_global(global: Global, value: Value) -> Value {
    global.set(value).map_or(Value::UNDEF, |()| Value::NIL)
}

/// `dup` of an Array, a Hash or a plain object whose class has the core library's copying methods.
pub extern "C" fn duplicate(object: Value) -> Value {
    match kind_of(object) {
        Kinds::OBJECT => {
            let copy = api::rb_class_allocate_instance(class_of(object));
            api::rb_obj_copy_ivar(copy, object);
            api::rb_gc_copy_attributes(copy, object);
            copy
        }
        _ if has_ivars(object) || gantry_cruby::has_finalizer(object) => Value::UNDEF,
        Kinds::ARRAY => gantry_cruby::copy_array(object),
        _ => gantry_cruby::copy_hash(object),
    }
}

/// The object whose method `name` the Enumerator calls.
pub extern "C" fn enumerated(enumerator: Value, name: Id) -> Value {
    gantry_cruby::enumerated(enumerator)
        .filter(|&(_, called)| called == name)
        .map_or(Value::UNDEF, |(object, _)| object)
}
