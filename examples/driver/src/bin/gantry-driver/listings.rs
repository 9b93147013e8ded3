//! Shows what a method becomes, for both targets and on any host.

use crate::machine::environment;
use anyhow::{Context, Error, Result};
use cranelift_codegen::isa;
use gantry_driver::{ToyVm, compile};
use gantry_lower::{Assembler, Identity};

pub fn print(vm: &ToyVm, label: &str) -> Result<()> {
    let optimized = compile(vm, label, |step, hir| {
        if step == "build" {
            println!("== HIR of {label} as built\n{hir}");
        }
    })?;
    println!("== HIR of {label} after all passes\n{optimized}");

    for target in ["x86_64", "aarch64"] {
        let isa = isa::lookup_by_name(&format!("{target}-unknown-linux-gnu"))?;
        let mut assembler = Assembler::new(gantry_lower::isa(isa, true, false).map_err(Error::msg)?);
        // This code is never installed, so the addresses in it need not be real.
        let identity = Identity { exit_context: 0, token: 0 };
        let code = assembler.function(&optimized, &environment(0x1000, 0x2000), identity, true).map_err(Error::msg)?;
        let (clif, assembly) = code.listings.context("Cranelift gave no listing")?;
        println!("== Cranelift IR of {label} for {target}\n{clif}");
        println!("== Machine code of {label} for {target} ({} bytes)\n{assembly}", code.bytes.len());
    }
    Ok(())
}
