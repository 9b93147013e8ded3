//! Taking ZJIT's place in the VM.

use crate::api::{self, Symbol};
use crate::library::{Library, StandIn, dynamic_symbol, unsupported};
use crate::{Context, ControlFrame, IseqRef, raw, self_check};
use gantry_bytecode::{Id, Value};
use std::sync::atomic::Ordering::Relaxed;

macro_rules! hooks {
    ($($(#[$doc:meta])* $name:ident: $ty:ty,)*) => {
        /// What the VM calls. No hook may raise or run Ruby code, except as noted.
        pub struct Hooks {
            /// Runs the frame that the VM has just pushed, given its iseq's entry word. `UNDEF` leaves it to the interpreter.
            pub entry: extern "C" fn(Context, ControlFrame, u64) -> Value,
            $($(#[$doc])* pub $name: $ty,)*
        }

        const HOOK_NAMES: &[&str] = &[$(concat!("rb_zjit_", stringify!($name)),)*];

        impl Hooks {
            fn addresses(&self) -> [u64; HOOK_NAMES.len()] {
                [$(self.$name as usize as u64,)*]
            }
        }
    };
}

hooks! {
    /// Gives the iseq's entry word, or with the flag its function for resuming after an exception.
    iseq_gen_entry_point: extern "C" fn(IseqRef, bool) -> u64,
    /// May leave by `longjmp`.
    profile_insn: extern "C" fn(u32, Context),
    cme_invalidate: extern "C" fn(Value),
    bop_redefined: extern "C" fn(),
    constant_state_changed: extern "C" fn(Id),
    invalidate_no_ep_escape: extern "C" fn(IseqRef),
    invalidate_no_singleton_class: extern "C" fn(Value),
    tracing_invalidate_all: extern "C" fn(),
    before_ractor_spawn: extern "C" fn(),
    root_mark: extern "C" fn(),
    root_update_references: extern "C" fn(),
    iseq_mark: extern "C" fn(u64),
    iseq_update_references: extern "C" fn(),
    iseq_free: extern "C" fn(IseqRef),
    /// Only for an entry that `MethodEntry::report_when_freed` or a lookup has marked.
    cme_free: extern "C" fn(Value),
    klass_free: extern "C" fn(Value),
}

/// A VM that Gantry can serve. Nothing in it has been changed yet.
pub struct Seat {
    library: Library,
}

/// Finds libruby's symbols, `extra` ones too, and checks that it is laid out as expected. An error gives cause and cure.
pub fn attach(extra: impl Iterator<Item = &'static str>) -> Result<Seat, String> {
    let library =
        Library::libruby(api::NAMES.iter().chain(HOOK_NAMES).copied().chain(extra).chain(["rb_yjit_enabled_p"]))?;
    if !library.symbols.contains_key("rb_zjit_entry") {
        return Err(unsupported("this Ruby was built without ZJIT"));
    }
    let seat = Seat { library };
    for (name, address) in api::NAMES.iter().zip(&api::ADDRESSES) {
        address.store(seat.address_of(name)?, Relaxed);
    }
    if let Some(name) = HOOK_NAMES.iter().find(|name| seat.library.slots.iter().all(|(slot, _)| slot != *name)) {
        return Err(unsupported(&format!("this Ruby calls {name} directly")));
    }
    let yjit = seat.library.symbols.get("rb_yjit_enabled_p");
    if yjit.is_some_and(|&flag| raw::read::<u8>(flag, 0) != 0) {
        return Err(
            "YJIT is already on; remove --yjit and RUBY_YJIT_ENABLE, and load Gantry before anything enables it".into(),
        );
    }
    if Symbol::rb_zjit_entry.value() != Value::FALSE {
        return Err("ZJIT is already on; remove --zjit and RUBY_ZJIT_ENABLE".into());
    }
    if raw::read::<u8>(Symbol::ruby_box_enabled.address(), 0) != 0 {
        return Err("Ruby::Box is enabled; unset RUBY_BOX".into());
    }
    if !crate::is_single_ractor() {
        return Err("other Ractors have already started; enable Gantry before the first Ractor.new".into());
    }
    crate::iseq::prepare(yjit.is_some());
    self_check::run()
        .map_err(|part| format!("this Ruby's {part} differ from CRuby 4.0's; use a default build of Ruby 4.0"))?;
    crate::hash_edit::find_table_kind();
    Ok(seat)
}

impl Seat {
    /// The address of a symbol of libruby that `attach` was asked for, or of a C library function.
    pub fn address_of(&self, name: &str) -> Result<u64, String> {
        let address = self.library.symbols.get(name).copied().or_else(|| dynamic_symbol(name));
        address.ok_or_else(|| unsupported(&format!("this Ruby lacks the symbol {name}")))
    }

    /// From now on the VM calls `hooks`, and asks for an entry word at each iseq's first call. It also calls `stand_ins`
    /// in place of the functions that they name, which `attach` was asked for, wherever it does not call those directly.
    pub fn take(self, hooks: &Hooks, stand_ins: &[StandIn]) -> Result<(), String> {
        let hooks_by_name = HOOK_NAMES.iter().copied().zip(hooks.addresses().map(|address| address as *const ()));
        self.library.rebind(&hooks_by_name.chain(stand_ins.iter().copied()).collect::<Vec<_>>())?;
        raw::write(Symbol::rb_zjit_profile_threshold.address(), 0, u64::MAX >> 1);
        raw::write(Symbol::rb_zjit_call_threshold.address(), 0, 1u64);
        raw::write(Symbol::rb_zjit_entry.address(), 0, hooks.entry as usize);
        Ok(())
    }
}
