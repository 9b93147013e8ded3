//! The toy assembler's complaints.

use gantry_driver::ToyVm;

#[test]
fn names_what_is_wrong() {
    for (source, complaint) in [
        ("leave", "a method starts with `def NAME`"),
        ("def main; fly", "in main, at `fly`: no such instruction"),
        ("def main a; getlocal b", "in main, at `getlocal b`: no such local"),
        ("def main; putself; send abs fixnun", "in main, at `send abs fixnun`: no such kind: fixnun"),
        ("def main; jump away", "main has no label away"),
    ] {
        assert_eq!(format!("{:#}", ToyVm::new(source).err().expect(source)), complaint);
    }
}
