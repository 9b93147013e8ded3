//! Changing the relocated words through which a library calls functions.

use crate::raw;

/// Each pair is a word's address and its new content. If it fails, nothing has changed.
pub(crate) fn rebind(slots: &[(u64, u64)]) -> Result<(), String> {
    let maps = std::fs::read_to_string("/proc/self/maps")
        .map_err(|error| format!("cannot read /proc/self/maps: {error}; mount /proc"))?;
    let mut read_only: Vec<_> = slots.iter().filter_map(|&(slot, _)| read_only_mapping(&maps, slot)).collect();
    read_only.sort_unstable();
    read_only.dedup();
    read_only.iter().try_for_each(|&mapping| protect(mapping, libc::PROT_READ | libc::PROT_WRITE))?;
    slots.iter().for_each(|&(slot, function)| raw::write(slot, 0, function));
    // The words are in place either way; this only restores a hardening measure.
    read_only.iter().for_each(|&mapping| drop(protect(mapping, libc::PROT_READ)));
    Ok(())
}

fn read_only_mapping(maps: &str, address: u64) -> Option<(u64, u64)> {
    maps.lines().find_map(|line| {
        let ((start, end), permissions) =
            line.split_once(' ').and_then(|(range, rest)| Some((range.split_once('-')?, rest)))?;
        let (start, end) = (u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?);
        ((start..end).contains(&address) && permissions.starts_with("r--")).then_some((start, end))
    })
}

fn protect((start, end): (u64, u64), access: i32) -> Result<(), String> {
    // SAFETY: the range is one whole data mapping of libruby, and stays readable.
    match unsafe { libc::mprotect(start as *mut _, (end - start) as usize, access) } {
        0 => Ok(()),
        _ => Err(format!("cannot rebind Ruby's JIT hooks: {}; allow mprotect", std::io::Error::last_os_error())),
    }
}
