//! Takes a few toy methods through the whole compiler, shows each stage, and runs the result. Needs no Ruby.

mod frames;
mod listings;
mod machine;

use anyhow::{Result, ensure};
use gantry_bytecode::Value;
use gantry_driver::ToyVm;
use machine::Machine;

const METHODS: [&str; 4] = ["add", "sum_below", "power", "square_plus_one"];

fn main() -> Result<()> {
    let mut vm = ToyVm::new(include_str!("methods.toy"))?;
    METHODS.iter().try_for_each(|label| listings::print(&vm, label))?;

    // Counting would have cluttered the listings, so the code that runs is compiled anew.
    vm.counts_events = true;
    let mut machine = Machine::new(&vm)?;
    METHODS.iter().try_for_each(|label| machine.compile(label))?;

    println!("== Running on {}", std::env::consts::ARCH);
    let (int, float) = (Value::fixnum, |number| Value::flonum(number).expect("a float of moderate size"));
    let calls: [(&str, &[Value], &str); _] = [
        ("add", &[int(40), int(2)], "42"),
        ("sum_below", &[int(1000)], "499500"),
        ("power", &[float(1.5), int(4)], "5.0625"),
        ("square_plus_one", &[int(12)], "145"),
        // The profile promised a fixnum.
        ("add", &[int(40), float(2.5)], "exit_guard_type\n  add at pc 6: self=nil a=40 b=2.5, operands [40, 2.5]"),
        // The inlined method gets a frame only now.
        (
            "square_plus_one",
            &[int(5_000_000_000)],
            "exit_overflow\n  square_plus_one at pc 7: self=nil n=5000000000, operands [1]\n  \
             Integer#times_itself at pc 2: self=5000000000, operands [5000000000, 5000000000]",
        ),
    ];
    for (label, arguments, expected) in calls {
        let outcome = machine.call(label, arguments).to_string();
        println!("{label}{arguments:?} => {outcome}");
        ensure!(outcome == expected, "{label} should give {expected}");
    }

    print!("\n== Counters\n{}", vm.stats().to_text());
    Ok(())
}
