use crate::support::*;
use gantry_memory::{Installed, PerfMap, Target};
use std::fs;

extern "C" fn count_frames(_: i64) -> i64 {
    let mut frames = [std::ptr::null_mut(); 256];
    // SAFETY: the buffer has room for the stated number of frames.
    unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as i32).into() }
}

#[test]
fn backtraces_pass_through_a_frame_only_while_it_is_registered() {
    let mut region = region(1 << 20);
    let compiled = Function::caller(Call::Far);
    let target = Target::Address(address_of(count_frames));
    let mut function = compiled.install_calling(&mut region, target).unwrap();
    let (address, cut_short) = (function.address(), call(&function, 0));

    function.register_unwind_info(&**ISA, &compiled.0.create_unwind_info(&**ISA).unwrap().unwrap());
    assert!(cut_short < count_frames(0));
    assert!(call(&function, 0) > count_frames(0));

    region.free(function);
    let successor = compiled.install_calling(&mut region, target).unwrap();
    assert_eq!((successor.address(), call(&successor, 0)), (address, cut_short));
}

#[test]
fn a_forked_child_gets_its_own_perf_map_with_the_inherited_entries() {
    let mut region = region(1 << 20);
    let [shared, in_parent, forked] = [1, 2, 3].map(|n| Function::adder(n).install(&mut region).unwrap());
    let line = |function: &Installed, name| format!("{:x} {:x} {name}\n", function.address(), function.size());
    let take_map = || {
        let text = fs::read_to_string(PerfMap::path()).unwrap();
        fs::remove_file(PerfMap::path()).unwrap();
        text
    };

    let mut map = PerfMap::create().unwrap();
    map.record(&shared, "two\nlines");
    in_child(|| {
        map.follow_fork().unwrap();
        assert_eq!(take_map(), line(&shared, "two lines"));
    });
    in_child(|| {
        map.record(&forked, "Child#run");
        assert_eq!(take_map(), line(&shared, "two lines") + &line(&forked, "Child#run"));
    });
    map.record(&in_parent, "Parent#run");
    assert_eq!(take_map(), line(&shared, "two lines") + &line(&in_parent, "Parent#run"));
}
