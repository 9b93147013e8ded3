//! `Gantry::Native`, which `lib/gantry.rb` wraps. It uses only Ruby's public C API, so that it loads on a Ruby that
//! Gantry cannot serve and can say why.

use crate::jit;
use gantry_bytecode::Value;
use gantry_options::Options;
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

unsafe extern "C" {
    fn rb_define_module(name: *const c_char) -> Value;
    fn rb_define_module_under(outer: Value, name: *const c_char) -> Value;
    fn rb_define_singleton_method(object: Value, name: *const c_char, function: *const (), arity: i32);
    fn rb_ext_ractor_safe(is_safe: bool);
    fn rb_string_value_cstr(string: &mut Value) -> *const c_char;
    fn rb_utf8_str_new(bytes: *const u8, length: usize) -> Value;
    fn rb_str_intern(string: Value) -> Value;
    fn rb_ull2inum(number: u64) -> Value;
    fn rb_hash_new() -> Value;
    fn rb_hash_aset(hash: Value, key: Value, value: Value) -> Value;
}

static OPTIONS: OnceLock<Options> = OnceLock::new();

pub fn options() -> &'static Options {
    OPTIONS.get_or_init(Options::default)
}

fn string(text: &str) -> Value {
    // SAFETY: Ruby calls these methods with its lock held, and the bytes are copied.
    unsafe { rb_utf8_str_new(text.as_ptr(), text.len()) }
}

fn nil_or_message(result: Result<(), String>) -> Value {
    result.map_or_else(|message| string(&message), |()| Value::NIL)
}

extern "C" fn configure(_: Value, mut text: Value) -> Value {
    // SAFETY: Ruby checks that the argument is a String, and ends its bytes with a NUL.
    let text = unsafe { CStr::from_ptr(rb_string_value_cstr(&mut text)) };
    nil_or_message(Options::parse(&text.to_string_lossy()).map(|options| drop(OPTIONS.set(options))))
}

extern "C" fn is_strict(_: Value) -> Value {
    Value::boolean(options().strict)
}

extern "C" fn is_disabled(_: Value) -> Value {
    Value::boolean(options().disable)
}

extern "C" fn start(_: Value) -> Value {
    nil_or_message(jit::start())
}

extern "C" fn is_enabled(_: Value) -> Value {
    Value::boolean(jit::is_running())
}

extern "C" fn stats(_: Value) -> Value {
    let counters = crate::stats::snapshot().counters;
    // SAFETY: Ruby's lock is held, and the collector finds the Hash on the machine stack.
    unsafe {
        let hash = rb_hash_new();
        for (key, count) in counters {
            rb_hash_aset(hash, rb_str_intern(string(&key)), rb_ull2inum(count));
        }
        hash
    }
}

extern "C" fn reset_stats(_: Value) -> Value {
    crate::stats::reset();
    Value::NIL
}

#[unsafe(no_mangle)]
extern "C" fn Init_native() {
    let methods: [(&CStr, extern "C" fn(Value) -> Value); 6] = [
        (c"strict?", is_strict),
        (c"disabled?", is_disabled),
        (c"start", start),
        (c"enabled?", is_enabled),
        (c"stats", stats),
        (c"reset_stats", reset_stats),
    ];
    // SAFETY: `require` calls this with Ruby's lock held, and each function takes the arity that it is defined with.
    unsafe {
        rb_ext_ractor_safe(true);
        let native = rb_define_module_under(rb_define_module(c"Gantry".as_ptr()), c"Native".as_ptr());
        rb_define_singleton_method(native, c"configure".as_ptr(), configure as *const (), 1);
        for (name, function) in methods {
            rb_define_singleton_method(native, name.as_ptr(), function as *const (), 0);
        }
    }
}
