use crate::support::*;
use cranelift_codegen::binemit::Reloc;
use gantry_memory::{CodeRegion, Patch, Relocation, Target};
use std::io::ErrorKind;
use std::iter;

#[test]
fn a_full_region_keeps_running_and_recovers_after_a_free() {
    let mut region = region(page_size());
    let adder = Function::adder(1);
    let mut functions: Vec<_> = iter::from_fn(|| adder.install(&mut region).ok()).collect();
    assert!(functions.len() >= page_size() / 32);
    assert_eq!(adder.install(&mut region).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert!(functions.iter().all(|function| call(function, 1) == 2));

    region.free(functions.swap_remove(3));
    assert_eq!(call(&Function::adder(9).install(&mut region).unwrap(), 1), 10);
}

#[test]
fn impossible_reservations_are_errors() {
    for bytes in [0, 1 << 62, usize::MAX] {
        assert!(CodeRegion::reserve(address_of(double), bytes).is_err(), "{bytes}");
    }
}

#[test]
fn without_room_nearby_the_region_goes_elsewhere() {
    let mut region = CodeRegion::reserve(0, 1 << 20).unwrap();
    assert_eq!(call(&Function::adder(1).install(&mut region).unwrap(), 1), 2);
}

#[test]
fn bad_relocations_and_patches_are_rejected() {
    let mut region = region(1 << 20);
    let far = Target::Address(region.range().end + (1 << 32));
    let bad_relocations = [
        Relocation { offset: 0, kind: Reloc::X86CallPCRel4, addend: -4, target: far },
        Relocation { offset: 9, kind: Reloc::Abs8, addend: 0, target: far },
        Relocation { offset: 0, kind: Reloc::Abs8, addend: -1, target: Target::Address(0) },
        Relocation { offset: 0, kind: Reloc::X86GOTPCRel4, addend: 0, target: Target::Start },
    ];
    let mut results: Vec<_> = bad_relocations.map(|bad| region.install(&ISA, &[0; 16], 16, &[bad], &[])).into();
    results.push(region.install(&ISA, &[0; 16], 16, &[], &[Patch { offset: 12, nop: vec![0; 5] }]));
    results.push(region.install(&ISA, &[], 16, &[], &[]));
    for result in results {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    assert_eq!(region.used_bytes(), 0);
}

/// Calls `restrict` in a child that has code installed, and expects the next installation to fail harmlessly.
fn check_failing_install(restrict: impl FnOnce() -> bool) {
    let mut region = region(1 << 20);
    let adder = Function::adder(1);
    let existing = adder.install(&mut region).unwrap();
    let used_bytes = region.used_bytes();
    in_child(|| {
        if restrict() {
            assert!(adder.install(&mut region).is_err());
            assert_eq!((call(&existing, 1), region.used_bytes()), (2, used_bytes));
            assert!(CodeRegion::reserve(0, 1 << 20).is_err());
        }
    });
}

#[test]
fn code_survives_pages_that_cannot_become_writable() {
    check_failing_install(|| {
        // Freed heap memory lets the allocator carry on under the limit.
        drop(std::hint::black_box(vec![1u8; 64 << 10]));
        // SAFETY: the limit is a valid structure, and applies to the child alone.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: 1, rlim_max: 1 }) }, 0);
        true
    });
}

#[test]
fn code_survives_pages_that_cannot_become_executable() {
    let refuse_exec_gain = libc::c_ulong::from(libc::PR_MDWE_REFUSE_EXEC_GAIN);
    // SAFETY: the call takes only integers, and applies to the child alone. Linux before 6.3 refuses it.
    check_failing_install(|| unsafe { libc::prctl(libc::PR_SET_MDWE, refuse_exec_gain, 0u64, 0u64, 0u64) } == 0);
}
