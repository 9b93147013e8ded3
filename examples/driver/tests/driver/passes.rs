//! Each pass, on a small method that it changes.

use insta::assert_snapshot;

/// The HIR around the first run of `pass` that changes it.
fn change(pass: &str, source: &str) -> String {
    let steps = crate::steps(source);
    let Some(pair) = steps.windows(2).find(|pair| pair[1].0 == pass && pair[0].1 != pair[1].1) else {
        panic!("{pass} changes nothing; the result is\n{}", steps[steps.len() - 1].1)
    };
    format!("== before {pass}\n{}\n== after {pass}\n{}", pair[0].1, pair[1].1)
}

/// `i = 0; i += 1 while i < n; i`
const COUNT_UP: &str = "
    def main n | i
      putobject 0; setlocal i; jump test
    body:
      getlocal i; putobject 1; send + fixnum fixnum; setlocal i
    test:
      getlocal i; getlocal n; send < fixnum fixnum; branchif body
      getlocal i; leave";

/// `x *= 2.0 while x < 100.0; x`, with `x` starting at 1.5.
const DOUBLE_FLOAT: &str = "
    def main | x
      putobject 1.5; setlocal x
    again:
      getlocal x; putobject 2.0; send * flonum flonum; setlocal x
      getlocal x; putobject 100.0; send < flonum flonum; branchif again
      getlocal x; leave";

#[test]
fn clean_cfg_drops_a_parameter_with_one_value() {
    let source = "
        def main x
        again:
          getlocal x; setlocal x; getlocal x; branchif again
          putnil; leave";
    assert_snapshot!(change("clean-cfg", source));
}

#[test]
fn fold_constants_drops_the_guard_on_a_loop_counter() {
    assert_snapshot!(change("fold-constants", COUNT_UP));
}

#[test]
fn number_values_shares_a_repeated_sum() {
    let source = "
        def main a b
          getlocal a; getlocal b; send + fixnum fixnum
          getlocal a; getlocal b; send + fixnum fixnum
          send & fixnum fixnum; leave";
    assert_snapshot!(change("number-values", source));
}

#[test]
fn unbox_phis_keeps_a_float_unboxed_in_a_loop() {
    assert_snapshot!(change("unbox-phis", DOUBLE_FLOAT));
}

#[test]
fn hoist_invariants_checks_the_limit_once() {
    assert_snapshot!(change("hoist-invariants", COUNT_UP));
}

#[test]
fn carry_fields_keeps_a_captured_counter_in_a_register() {
    assert_snapshot!(change("carry-fields", &COUNT_UP.replace("| i", "| i; captured")));
}

#[test]
fn narrow_ranges_drops_the_overflow_check_of_a_bounded_counter() {
    assert_snapshot!(change("narrow-ranges", COUNT_UP));
}

#[test]
fn remove_dead_code_drops_an_unused_result_but_not_its_guard() {
    let source = "def main x; getlocal x; putobject 7; send & fixnum fixnum; pop; putnil; leave";
    assert_snapshot!(change("remove-dead-code", source));
}

#[test]
fn elide_recursion_calls_itself_without_frames() {
    // The loop keeps the method from being inlined into itself.
    let source = "
        def main flag
        again:
          getlocal flag; branchunless done
          putself; putobject false; send main Object false; setlocal flag; jump again
        done:
          putnil; leave";
    let change = change("elide-recursion", source);
    assert!(change.contains("CallSelf"), "{change}");
    assert_snapshot!(change);
}

#[test]
fn elide_recursion_drops_the_entry_checks_of_a_leaf() {
    assert_snapshot!(change("elide-recursion", "def main x; getlocal x; leave"));
}

#[test]
fn place_frames_pushes_once_for_two_calls() {
    let source = "def main x; putself; send unknown Object; pop; putself; send unknown Object; leave";
    assert_snapshot!(change("place-frames", source));
}

#[test]
fn sink_allocations_leaves_an_array_to_the_exit() {
    let source = "
        def main x | pair
          getlocal x; getlocal x; newarray 2; setlocal pair
          getlocal x; putobject 1; send + fixnum fixnum; leave";
    assert_snapshot!(change("sink-allocations", source));
}

#[test]
fn place_allocations_moves_an_array_into_its_branch() {
    let source = "
        def main x | pair
          getlocal x; getlocal x; newarray 2; setlocal pair
          getlocal x; putobject 1; send < fixnum fixnum; branchif small
          putnil; leave
        small:
          getlocal pair; leave";
    assert_snapshot!(change("place-allocations", source));
}

#[test]
fn place_boxes_boxes_after_the_loop() {
    assert_snapshot!(change("place-boxes", DOUBLE_FLOAT));
}
