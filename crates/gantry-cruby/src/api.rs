//! The functions and variables of libruby that Gantry uses. Many are hidden, so all are found in its symbol table.

// Each function is as safe as the VM contract makes it, whatever the types of its parameters.
#![allow(clippy::not_unsafe_ptr_arg_deref)]

use gantry_bytecode::{Id, Value as V};
use std::ffi::c_char;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

macro_rules! symbols {
    (functions { $($function:ident($($param:ident: $ty:ty),*) $(-> $result:ty)?;)* } addresses { $($address:ident)* }) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Symbol { $($function,)* $($address,)* }

        pub(crate) const NAMES: &[&str] = &[$(stringify!($function),)* $(stringify!($address),)*];

        $(
            #[inline]
            pub fn $function($($param: $ty),*) $(-> $result)? {
                // SAFETY: `attach` has found the symbol, whose C declaration this is; the VM contract covers the rest.
                unsafe {
                    std::mem::transmute::<u64, unsafe extern "C" fn($($ty),*) $(-> $result)?>(Symbol::$function.address())($($param),*)
                }
            }
        )*
    };
}

pub(crate) static ADDRESSES: [AtomicU64; NAMES.len()] = [const { AtomicU64::new(0) }; NAMES.len()];

impl Symbol {
    #[inline]
    pub fn address(self) -> u64 {
        ADDRESSES[self as usize].load(Relaxed)
    }

    /// The object that a variable holds.
    #[inline]
    pub fn value(self) -> V {
        crate::raw::read(self.address(), 0)
    }
}

symbols! {
    functions {
        rb_current_ec_noinline() -> u64;
        rb_vm_exec(context: u64) -> V;
        rb_jump_tag(state: i32) -> !;
        rb_ec_stack_overflow(context: u64, kind: i32) -> !;
        rb_vm_base_ptr(frame: u64) -> u64;
        rb_vm_frame_method_entry(frame: u64) -> V;
        rb_vm_cref() -> V;
        rb_vm_lock_enter_body(level: &mut u32);
        rb_vm_lock_leave_body(level: &mut u32);
        rb_vm_barrier();
        rb_vm_get_insns_address_table() -> u64;
        rb_insn_name(opcode: u64) -> *const c_char;
        rb_insn_len(opcode: u64) -> i32;
        rb_get_ec_cfp(context: u64) -> u64;
        rb_get_cfp_ep(frame: u64) -> u64;
        rb_get_iseq_body_stack_max(iseq: V) -> u32;
        rb_get_iseq_body_local_table_size(iseq: V) -> u32;
        rb_iseq_get_zjit_payload(iseq: V) -> u64;
        rb_iseq_line_no(iseq: V, position: usize) -> u32;
        rb_iseq_path(iseq: V) -> V;
        rb_iseq_realpath(iseq: V) -> V;
        rb_iseq_pathobj_set(iseq: V, path: V, real_path: V);
        rb_iseq_ibf_dump(iseq: V, extra: V) -> V;
        rb_iseq_ibf_load_bytes(bytes: *const u8, length: usize) -> V;
        rb_iseqw_to_iseq(wrapper: V) -> V;
        rb_callable_method_entry_or_negative(class: V, name: Id) -> V;
        rb_method_entry_at(module: V, name: Id) -> V;
        rb_aliased_callable_method_entry(entry: V) -> V;
        rb_check_overloaded_cme(entry: V, call_info: u64) -> V;
        rb_vm_method_cfunc_is(iseq: V, call_data: u64, receiver: V, function: u64) -> i32;
        rb_class_real(class: V) -> V;
        rb_class_inherited_p(class: V, ancestor: V) -> V;
        rb_obj_is_kind_of(object: V, module: V) -> V;
        rb_obj_is_proc(object: V) -> V;
        rb_obj_alloc(class: V) -> V;
        rb_get_alloc_func(class: V) -> u64;
        rb_zjit_class_initialized_p(class: V) -> bool;
        rb_mod_name(module: V) -> V;
        rb_attr_get(object: V, name: Id) -> V;
        rb_ivar_defined(object: V, name: Id) -> V;
        rb_const_get_at(module: V, name: Id) -> V;
        rb_const_defined_at(module: V, name: Id) -> i32;
        rb_shape_get_iv_index(shape: u32, name: Id, index: &mut u16) -> bool;
        rb_shape_transition_add_ivar_no_warnings(class: V, shape: u32, name: Id) -> u32;
        rb_jit_shape_capacity(shape: u32) -> u16;
        rb_intern2(name: *const u8, length: usize) -> Id;
        rb_id2sym(name: Id) -> V;
        rb_sym2id(symbol: V) -> Id;
        rb_check_id(name: &mut V) -> Id;
        rb_id2str(name: Id) -> V;
        rb_sym_to_proc(symbol: V) -> V;
        rb_funcallv(receiver: V, name: Id, argc: i32, argv: *const V) -> V;
        rb_funcallv_public(receiver: V, name: Id, argc: i32, argv: *const V) -> V;
        rb_ensure(body: extern "C" fn(u64) -> V, argument: u64, clause: extern "C" fn(u64) -> V, its_argument: u64) -> V;
        rb_ruby_verbose_ptr() -> u64;
        rb_warning_category_enabled_p(category: i32) -> bool;
        rb_gc_disable() -> V;
        rb_gc_disable_no_rest() -> V;
        rb_gc_count() -> usize;
        rb_objspace_garbage_object_p(object: V) -> i32;
        rb_gc_enable() -> V;
        rb_gc_stat(key: V) -> usize;
        rb_gc_location(object: V) -> V;
        rb_gc_mark(object: V);
        rb_gc_mark_weak(place: *mut V);
        rb_add_event_hook(hook: extern "C" fn(), events: u32, data: V);
        rb_gc_register_mark_object(object: V);
        rb_gc_writebarrier(object: V, child: V);
        rb_gc_writebarrier_remember(object: V);
        rb_gc_active_gc_name() -> *const c_char;
        rb_wb_protected_newobj_of(context: u64, class: V, flags: u64, shape: u32, bytes: usize) -> V;
        rb_imemo_new(kind: i32, first: V, bytes: usize, is_shareable: bool) -> V;
        rb_data_typed_object_wrap(class: V, data: u64, data_type: u64) -> V;
        rb_float_new_in_heap(number: f64) -> V;
        ruby_float_mod(a: f64, b: f64) -> f64;
        rb_nil_to_s(nil: V) -> V;
        rb_range_new(begin: V, end: V, excludes_end: i32) -> V;
        rb_utf8_str_new(bytes: *const u8, length: usize) -> V;
        rb_str_opt_plus(a: V, b: V) -> V;
        rb_str_concat(string: V, other: V) -> V;
        rb_str_buf_append(string: V, other: V) -> V;
        rb_str_succ(string: V) -> V;
        rb_str_cmp(a: V, b: V) -> i32;
        rb_str_hash_cmp(a: V, b: V) -> i32;
        rb_str_intern(string: V) -> V;
        rb_enc_str_coderange(string: V) -> i32;
        rb_obj_as_string_result(string: V, object: V) -> V;
        rb_reg_match(regexp: V, string: V) -> V;
        rb_reg_new_ary(parts: V, options: i32) -> V;
        rb_reg_nth_match(index: i32, matched: V) -> V;
        rb_reg_last_match(matched: V) -> V;
        rb_reg_match_pre(matched: V) -> V;
        rb_reg_match_post(matched: V) -> V;
        rb_reg_match_last(matched: V) -> V;
        rb_reg_prepare_re(regexp: V, string: V) -> u64;
        onig_search(compiled: u64, text: u64, end: u64, from: u64, until: u64, region: u64, options: u32) -> i64;
        onig_match(compiled: u64, text: u64, end: u64, at: u64, region: u64, options: u32) -> i64;
        onig_region_resize(region: u64, groups: i32) -> i32;
        rb_st_init_existing_table_with_size(table: &mut [u64; 7], kind: u64, size: usize);
        rb_backref_get() -> V;
        rb_lastline_get() -> V;
        rb_ary_new_from_values(length: usize, elements: *const V) -> V;
        rb_ary_tmp_new_from_values(class: V, length: usize, elements: *const V) -> V;
        rb_ary_push(array: V, element: V) -> V;
        rb_ary_cat(array: V, elements: *const V, length: usize) -> V;
        rb_ary_plus(a: V, b: V) -> V;
        rb_ary_subseq(array: V, start: i64, count: i64) -> V;
        rb_ary_aref1(array: V, index: V) -> V;
        rb_ary_store(array: V, index: i64, element: V);
        rb_ary_new_capa(capacity: usize) -> V;
        rb_ary_replace(array: V, original: V) -> V;
        rb_str_substr_two_fixnums(string: V, start: V, length: V, may_be_empty: i32) -> V;
        rb_str_byte_substr(string: V, start: V, length: V) -> V;
        rb_str_length(string: V) -> V;
        rb_str_subseq(string: V, start: usize, length: usize) -> V;
        rb_enc_get(string: V) -> u64;
        rb_enc_mbclen(start: *const u8, end: *const u8, encoding: u64) -> i32;
        rb_cmpint(result: V, a: V, b: V) -> i32;
        rb_int_plus(a: V, b: V) -> V;
        rb_rational_plus(rational: V, other: V) -> V;
        rb_num2dbl(number: V) -> f64;
        rb_ary_concat(array: V, more: V) -> V;
        rb_obj_freeze(object: V) -> V;
        rb_struct_s_members(class: V) -> V;
        rb_struct_s_keyword_init(class: V) -> V;
        rb_str_buf_new(capacity: usize) -> V;
        rb_ec_str_resurrect(context: u64, string: V, is_chilled: bool) -> V;
        rb_hash_dup(hash: V) -> V;
        rb_hash_delete(hash: V, key: V) -> V;
        rb_hash_key_str(key: V) -> V;
        rb_st_add_direct_with_hash(table: u64, key: V, value: V, code: u64);
        hash_foreach_ensure(hash: V) -> V;
        rb_ivar_set(object: V, name: Id, value: V) -> V;
        rb_class_allocate_instance(class: V) -> V;
        rb_obj_copy_ivar(copy: V, original: V);
        rb_gc_copy_attributes(copy: V, original: V);
        rb_gc_obj_slot_size(object: V) -> usize;
        rb_gc_pointer_to_heap_p(address: V) -> bool;
        rb_thread_current() -> V;
        rb_vm_yield_with_cfunc(context: u64, block: u64, argc: i32, argv: *const V) -> V;
        rb_yield(value: V) -> V;
        rb_yield_values2(argc: i32, argv: *const V) -> V;
        rb_ary_hash_values(length: usize, elements: *const V) -> V;
        rb_find_global_entry(name: Id) -> u64;
        rb_check_array_type(object: V) -> V;
        rb_hash_new() -> V;
        rb_hash_new_with_size(size: usize) -> V;
        rb_hash_bulk_insert(length: usize, pairs: *const V, hash: V);
        rb_hash_aref(hash: V, key: V) -> V;
        rb_hash_aset(hash: V, key: V, value: V) -> V;
        rb_hash_has_key(hash: V, key: V) -> V;
        rb_hash_stlike_lookup(hash: V, key: V, value: &mut V) -> i32;
        rb_any_hash(key: V) -> u64;
        rb_ident_hash(key: V) -> u64;
        rb_to_hash_type(object: V) -> V;
        rb_gvar_get(name: Id) -> V;
        rb_gvar_set(name: Id, value: V) -> V;
        rb_vm_send(context: u64, frame: u64, call_data: u64, block: V) -> V;
        rb_vm_sendforward(context: u64, frame: u64, call_data: u64, block: V) -> V;
        rb_vm_invokesuper(context: u64, frame: u64, call_data: u64, block: V) -> V;
        rb_vm_invokesuperforward(context: u64, frame: u64, call_data: u64, block: V) -> V;
        rb_vm_invokeblock(context: u64, frame: u64, call_data: u64) -> V;
        rb_vm_objtostring(iseq: V, receiver: V, call_data: u64) -> V;
        rb_vm_throw(context: u64, frame: u64, state: u64, object: V) -> V;
        rb_vm_bh_to_procval(context: u64, handler: u64) -> V;
        rb_vm_env_write(env: u64, index: i32, value: V);
        rb_vm_getinstancevariable(iseq: V, object: V, name: Id, cache: u64) -> V;
        rb_vm_setinstancevariable(iseq: V, object: V, name: Id, value: V, cache: u64);
        rb_vm_getclassvariable(iseq: V, frame: u64, name: Id, cache: u64) -> V;
        rb_vm_setclassvariable(iseq: V, frame: u64, name: Id, value: V, cache: u64);
        rb_vm_opt_getconstant_path(context: u64, frame: u64, cache: u64) -> V;
        rb_vm_get_ev_const(context: u64, scope: V, name: Id, allows_nil: V) -> V;
        rb_vm_get_special_object(env: u64, kind: i32) -> V;
        rb_vm_defined(context: u64, frame: u64, kind: u64, name: V, operand: V) -> bool;
        rb_vm_check_match(context: u64, target: V, pattern: V, flags: u64) -> V;
        rb_vm_concat_array(a: V, b: V) -> V;
        rb_vm_concat_to_array(a: V, b: V) -> V;
        rb_vm_splat_array(copies: V, object: V) -> V;
        rb_vm_opt_duparray_include_p(context: u64, array: V, target: V) -> V;
        rb_vm_opt_newarray_max(context: u64, length: usize, elements: *const V) -> V;
        rb_vm_opt_newarray_min(context: u64, length: usize, elements: *const V) -> V;
        rb_vm_opt_newarray_hash(context: u64, length: usize, elements: *const V) -> V;
        rb_vm_opt_newarray_include_p(context: u64, length: usize, elements: *const V, target: V) -> V;
        rb_vm_opt_newarray_pack_buffer(context: u64, length: usize, elements: *const V, format: V, buffer: V) -> V;
        rb_full_cfunc_return(context: u64, result: V);
    }
    addresses {
        rb_cObject rb_cClass rb_cInteger rb_cFloat
        rb_cSymbol rb_cNilClass rb_cTrueClass rb_cFalseClass rb_cString
        rb_cArray rb_cHash rb_cRange rb_cRegexp rb_cProc
        struct_alloc rb_data_s_new rb_cData rb_cEnumerator rb_output_fs rb_cContinuation rb_cIO rb_cISeq rb_mRubyVMFrozenCore rb_block_param_proxy ruby_current_vm_ptr
        ruby_single_main_ractor ruby_vm_redefined_flag ruby_vm_event_flags ruby_vm_c_events_enabled ruby_box_enabled
        rb_zjit_entry rb_zjit_call_threshold rb_zjit_profile_threshold rb_class_new_instance_pass_kw
        rb_gvar_val_getter rb_gvar_val_setter
    }
}
