//! The process's machine code: trampolines, installation and the memory limit.

use crate::codegen::Targets;
use crate::jit::stop_other_ractors;
use crate::ruby_api::options;
use crate::{entry, exits, runtime, stats};
use cranelift_codegen::isa::OwnedTargetIsa;
use gantry_bytecode::MAX_DIRECT_PARAMS;
use gantry_cruby::{Collector, LAYOUT, Seat, api};
use gantry_lower::{Assembler, Code, Environment, Trampoline};
use gantry_memory::{CodeRegion, Installed, Patch, PerfMap, Relocation, Target};
use gantry_stats::Total;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A direct call on aarch64 reaches no further, and checkpoints must be direct calls.
const MAX_REGION_BYTES: usize = if cfg!(target_arch = "aarch64") { 120 << 20 } else { 1 << 30 };
/// What a direct call on x86-64 reaches, less a margin.
const CALL_RANGE: u64 = (1 << 31) - (1 << 20);

pub struct CodeSpace {
    pub targets: Targets,
    region: CodeRegion,
    perf_map: Option<PerfMap>,
    environment: Arc<Environment>,
    /// `Enter` and `Stub` for each number of parameters.
    trampolines: [Option<(u64, u64)>; MAX_DIRECT_PARAMS + 1],
    /// Never freed.
    permanent: Vec<Installed>,
}

fn other_isa(triple: &str) -> Result<OwnedTargetIsa, String> {
    let unknown =
        |cause: &dyn std::fmt::Display| format!("cannot generate code for {triple}: {cause}; remove --also-target");
    let triple: target_lexicon::Triple = triple.parse().map_err(|cause| unknown(&cause))?;
    gantry_lower::isa(
        cranelift_codegen::isa::lookup(triple).map_err(|cause| unknown(&cause))?,
        options().validate,
        false,
    )
}

impl CodeSpace {
    pub fn new(seat: &Seat) -> Result<Self, String> {
        let options = options();
        let host = cranelift_native::builder().map_err(|cause| format!("{cause}; use x86-64 or aarch64"))?;
        let region =
            CodeRegion::reserve(api::Symbol::rb_vm_exec.address() as usize, options.mem_size.min(MAX_REGION_BYTES))
                .map_err(|error| format!("cannot reserve memory for code: {error}; lower --mem-size"))?;
        let (range, collector) = (region.range(), Collector::locate());
        let environment = Environment {
            layout: LAYOUT,
            helpers: runtime::helper_addresses(seat)?,
            cold: runtime::cold_functions(),
            exit: exits::side_exit as *const () as u64,
            cold_call: 0,
            checkpoint: 0,
            reach: if cfg!(target_arch = "x86_64") {
                (range.end as u64).saturating_sub(CALL_RANGE)..range.start as u64 + CALL_RANGE
            } else {
                0..0
            },
            audit: options.validate.then(|| {
                [runtime::audit::before as *const (), runtime::audit::after as _].map(|function| function as u64)
            }),
            method_cache: runtime::method_cache::address(),
            traced_events: api::Symbol::ruby_vm_event_flags.address(),
            collector_flags: collector.flags,
            allocation_cache: collector.allocation_cache,
            has_parallel_threads: false,
        };
        Ok(Self {
            targets: Targets {
                host: gantry_lower::isa(host, options.validate, options.unwind_info)?,
                other: options.also_target.as_deref().map(other_isa).transpose()?,
            },
            region,
            perf_map: options
                .perf_map
                .then(PerfMap::create)
                .transpose()
                .map_err(|error| format!("cannot write the perf map: {error}"))?,
            environment: Arc::new(environment),
            trampolines: Default::default(),
            permanent: Vec::new(),
        })
    }

    /// `None` if there is no memory for the trampolines that it names.
    pub fn environment(&mut self) -> Option<Arc<Environment>> {
        if self.environment.checkpoint == 0 {
            let cold_call = self.trampoline(Trampoline::ColdCall)?;
            let checkpoint =
                self.trampoline(Trampoline::Checkpoint { target: exits::leave_invalid_code as *const () as u64 })?;
            self.environment = Arc::new(Environment { cold_call, checkpoint, ..(*self.environment).clone() });
        }
        Some(self.environment.clone())
    }

    pub fn range(&self) -> std::ops::Range<usize> {
        self.region.range()
    }

    pub fn has_parallel_threads(&self) -> bool {
        self.environment.has_parallel_threads
    }

    /// Returns whether existing code is unfit for several Ractors.
    pub fn prepare_for_ractors(&mut self) -> bool {
        let environment = Arc::make_mut(&mut self.environment);
        environment.allocation_cache = None;
        !std::mem::replace(&mut environment.has_parallel_threads, true)
    }

    pub fn trampolines(&mut self, params: usize) -> Option<(u64, u64)> {
        if self.trampolines[params].is_none() {
            let stub = Trampoline::Stub { params, target: entry::call_through_stub as *const () as u64 };
            self.trampolines[params] = self.trampoline(Trampoline::Enter { params }).zip(self.trampoline(stub));
        }
        self.trampolines[params]
    }

    fn trampoline(&mut self, trampoline: Trampoline) -> Option<u64> {
        let code = Assembler::new(self.targets.host.clone()).trampoline(trampoline).ok()?;
        self.install_for_good(&code, "trampoline")
    }

    pub fn install_for_good(&mut self, code: &Code, name: &str) -> Option<u64> {
        let installed = self.install(code, name)?;
        let address = installed.address() as u64;
        self.permanent.push(installed);
        Some(address)
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.region.used_bytes() + stats::metadata_bytes() as usize + bytes <= options().mem_size
    }

    pub fn install(&mut self, code: &Code, name: &str) -> Option<Installed> {
        self.has_room_for(code.bytes.len() + code.exits.bytes()).then(stop_other_ractors)?;
        let convert = |&gantry_lower::Relocation { offset, kind, addend, target }: &_| Relocation {
            offset,
            kind,
            addend,
            target: target.map_or(Target::Start, |address| Target::Address(address as usize)),
        };
        let relocations: Vec<Relocation> = code.relocations.iter().map(convert).collect();
        let patches: Vec<Patch> =
            code.checkpoints.iter().map(|(offset, nop)| Patch { offset: *offset, nop: nop.clone() }).collect();
        let mut installed =
            self.region.install(&self.targets.host, &code.bytes, code.alignment.into(), &relocations, &patches).ok()?;
        code.unwind_info.iter().for_each(|info| installed.register_unwind_info(&*self.targets.host, info));
        self.perf_map.iter_mut().for_each(|map| map.record(&installed, name));
        stats::CODE_BYTES.store(self.region.used_bytes() as u64, Relaxed);
        Some(installed)
    }

    pub fn activate_checkpoints(&mut self, installed: &Installed) {
        stop_other_ractors();
        if let Err(error) = self.region.activate_patches(installed) {
            // Frames that wait in this code would go on with what is no longer true.
            eprintln!("gantry: cannot invalidate compiled code: {error}");
            std::process::abort();
        }
    }

    pub fn free(&mut self, installed: Installed) {
        stats::add(Total::ReclaimedBytes, installed.size() as u64);
        self.region.free(installed);
        stats::CODE_BYTES.store(self.region.used_bytes() as u64, Relaxed);
    }

    pub fn follow_fork(&mut self) {
        // A missing map only costs the profile its names.
        self.perf_map.iter_mut().for_each(|map| drop(map.follow_fork()));
    }
}
