//! Tells the C runtime's unwinder about compiled frames, so that backtraces pass through them.

use crate::Installed;
use cranelift_codegen::gimli::NativeEndian;
use cranelift_codegen::gimli::write::{Address, EhFrame, EndianVec, FrameTable};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;

const SECTION_TERMINATOR: [u8; 4] = [0; 4];

unsafe extern "C" {
    fn __register_frame(section: *const u8);
    fn __deregister_frame(section: *const u8);
}

/// An `.eh_frame` section that the unwinder reads until this is dropped.
#[derive(Debug)]
pub(crate) struct RegisteredFrame {
    section: Vec<u8>,
}

impl Installed {
    /// Registers the result of `CompiledCode::create_unwind_info` until the function is freed.
    ///
    /// # Panics
    ///
    /// If `isa` or `info` is not for a System V target.
    pub fn register_unwind_info(&mut self, isa: &dyn TargetIsa, info: &UnwindInfo) {
        let (Some(common_entry), UnwindInfo::SystemV(info)) = (isa.create_systemv_cie(), info) else {
            panic!("Linux needs System V unwind information");
        };
        let mut table = FrameTable::default();
        let common_entry = table.add_cie(common_entry);
        table.add_fde(common_entry, info.to_fde(Address::Constant(self.address() as u64)));
        let mut writer = EhFrame(EndianVec::new(NativeEndian::default()));
        table.write_eh_frame(&mut writer).expect("Cranelift's unwind information is encodable");
        let section = [writer.0.slice(), &SECTION_TERMINATOR].concat();

        // The unwinder may index sections by code address, so an earlier one has to go first.
        self.frame = None;
        // SAFETY: the section is well formed, and its buffer is neither changed nor freed until it is deregistered.
        unsafe { __register_frame(section.as_ptr()) };
        self.frame = Some(RegisteredFrame { section });
    }
}

impl Drop for RegisteredFrame {
    fn drop(&mut self) {
        // SAFETY: this section was registered exactly once.
        unsafe { __deregister_frame(self.section.as_ptr()) };
    }
}
