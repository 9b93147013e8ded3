//! What the builder makes of bytecode and its profile, before any pass.

use insta::assert_snapshot;

fn built(source: &str) -> String {
    crate::steps(source).remove(0).1
}

#[test]
fn inlining_chains_frame_states() {
    let hir = built(
        "def main n
           putobject 1; putself; getlocal n; send double Object fixnum; send + fixnum fixnum; leave
         def double x
           getlocal x; getlocal x; send + fixnum fixnum; leave",
    );
    assert!(hir.contains("> double@") && !hir.contains("CallDirect"), "{hir}");
    assert_snapshot!(hir);
}

#[test]
fn polymorphic_send_splits_by_class() {
    let hir = built(
        "def main shape; getlocal shape; send corners Triangle|Square; leave
         def Triangle#corners; putobject 3; leave
         def Square#corners; putobject 4; leave",
    );
    assert_eq!(hir.matches("HasClass").count(), 2, "{hir}");
    assert_snapshot!(hir);
}

#[test]
fn numeric_send_splits_by_kind() {
    let hir = built("def main x; getlocal x; putobject 2; send * fixnum|flonum fixnum; leave");
    assert!(hir.contains("Fixnum(") && hir.contains("FloatArith("), "{hir}");
    assert_snapshot!(hir);
}

#[test]
fn branch_refines_the_tested_value() {
    // The `branchnil` is decided by what the first branch has shown.
    let hir = built(
        "def main x
           getlocal x; branchunless falsy
           getlocal x; branchnil never
           getlocal x; leave
         falsy:
           getlocal x; leave
         never:
           putobject 99; leave",
    );
    assert!(hir.contains("RefineType") && !hir.contains("Return 99"), "{hir}");
    assert_snapshot!(hir);
}
