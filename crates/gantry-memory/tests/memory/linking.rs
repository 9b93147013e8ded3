use crate::support::*;
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types::I64};
use cranelift_codegen::isa::CallConv;
use gantry_memory::{CodeRegion, Installed, Target};
use std::cell::RefCell;
use std::sync::atomic::{AtomicI64, Ordering};

#[test]
fn calls_native_code_from_near_and_far() {
    let mut region = region(128 << 20);
    assert!(region.reaches(address_of(double)));
    for kind in [Call::Near, Call::Far] {
        let function = Function::caller(kind).install_calling(&mut region, Target::Address(address_of(double)));
        assert_eq!(call(&function.unwrap(), 20), 41);
    }
}

#[test]
fn a_function_calls_itself() {
    let sum_up_to = Function::unary(|cursor, n| {
        let (recurse, done) = (cursor.func.dfg.make_block(), cursor.func.dfg.make_block());
        let result = cursor.func.dfg.append_block_param(done, I64);
        cursor.ins().brif(n, recurse, &[], done, &[n.into()]);
        cursor.insert_block(recurse);
        let previous = add(cursor, n, -1);
        let rest = emit_call(cursor, Call::Near, previous);
        let sum = cursor.ins().iadd(rest, n);
        cursor.ins().jump(done, &[sum.into()]);
        cursor.insert_block(done);
        result
    });
    let mut region = region(1 << 20);
    assert_eq!(call(&sum_up_to.install(&mut region).unwrap(), 100), 5050);
}

fn install_incrementer(region: &mut CodeRegion, counter: &'static AtomicI64) -> Target {
    let function = Function::build(ir::Signature::new(CallConv::PreserveAll), |cursor, _| {
        let address = cursor.ins().iconst(I64, counter.as_ptr() as i64);
        let count = cursor.ins().load(I64, MemFlagsData::trusted(), address, 0);
        let count = add(cursor, count, 1);
        cursor.ins().store(MemFlagsData::trusted(), count, address, 0);
        cursor.ins().return_(&[]);
    });
    Target::Address(function.install(region).unwrap().address())
}

#[test]
fn patchable_calls_run_only_once_activated_and_only_in_that_process() {
    static CALLS: AtomicI64 = AtomicI64::new(0);
    let mut region = region(1 << 20);
    let target = install_incrementer(&mut region, &CALLS);
    let two_sites = Function::unary(|cursor, argument| {
        emit_call(cursor, Call::Patchable, argument);
        let result = add(cursor, argument, 5);
        emit_call(cursor, Call::Patchable, result)
    });
    let patched = two_sites.install_calling(&mut region, target).unwrap();
    let neighbour = two_sites.install_calling(&mut region, target).unwrap();
    let result_and_calls = |function| (call(function, 1), CALLS.swap(0, Ordering::SeqCst));

    in_child(|| {
        region.activate_patches(&patched).unwrap();
        assert_eq!(result_and_calls(&patched), (6, 2));
    });
    assert_eq!(result_and_calls(&patched), (6, 0));
    for _ in 0..2 {
        region.activate_patches(&patched).unwrap();
        assert_eq!(result_and_calls(&patched), (6, 2));
    }
    assert_eq!(result_and_calls(&neighbour), (6, 0));
}

#[test]
fn a_suspended_frame_sees_its_patches() {
    static CALLS: AtomicI64 = AtomicI64::new(0);
    thread_local!(static RUNNING: RefCell<Option<(CodeRegion, Installed)>> = const { RefCell::new(None) });
    extern "C" fn activate(value: i64) -> i64 {
        RUNNING.with_borrow_mut(|running| {
            let (region, function) = running.as_mut().unwrap();
            region.activate_patches(function).unwrap();
        });
        value
    }

    let mut region = region(1 << 20);
    let target = install_incrementer(&mut region, &CALLS);
    let function = Function::unary(|cursor, argument| {
        emit_call(cursor, Call::Patchable, argument);
        let signature = cursor.func.signature.clone();
        let signature = cursor.func.import_signature(signature);
        let callee = cursor.ins().iconst(I64, address_of(activate) as i64);
        cursor.ins().call_indirect(signature, callee, &[argument]);
        emit_call(cursor, Call::Patchable, argument)
    });
    let function = function.install_calling(&mut region, target).unwrap();
    let entry = entry_point(&function);
    RUNNING.set(Some((region, function)));
    assert_eq!((entry(7), CALLS.load(Ordering::SeqCst)), (7, 1));
}
