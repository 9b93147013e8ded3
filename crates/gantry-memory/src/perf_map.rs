//! The file from which `perf` learns the names of compiled functions.

use crate::Installed;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process;

/// This process's `/tmp/perf-PID.map`.
pub struct PerfMap {
    file: File,
    owner: u32,
    length: u64,
}

impl PerfMap {
    /// Starts an empty map, replacing one that an earlier process with the same id left behind.
    pub fn create() -> io::Result<Self> {
        let path = Self::path();
        // The name is predictable and the folder is shared, so never open what is already there.
        let _ = fs::remove_file(&path);
        let file = File::options().read(true).write(true).create_new(true).open(path)?;
        Ok(Self { file, owner: process::id(), length: 0 })
    }

    /// Where `perf` looks for the map of the current process.
    pub fn path() -> PathBuf {
        format!("/tmp/perf-{}.map", process::id()).into()
    }

    /// Names a function. A write that fails costs only the name, so it is not reported.
    pub fn record(&mut self, function: &Installed, name: &str) {
        let line = format!("{:x} {:x} {}\n", function.address(), function.size(), name.replace(['\n', '\r'], " "));
        let _ = self.follow_fork().and_then(|()| self.append(line.as_bytes()));
    }

    /// In a forked child, switches to a file of its own that starts with the entries from before the fork.
    ///
    /// [`Self::record`] does this itself. Call it after a fork so that a child that compiles nothing has a map too.
    pub fn follow_fork(&mut self) -> io::Result<()> {
        if self.owner != process::id() {
            let mut inherited = vec![0; self.length as usize];
            self.file.read_exact_at(&mut inherited, 0)?;
            let mut own = Self::create()?;
            own.append(&inherited)?;
            *self = own;
        }
        Ok(())
    }

    /// Under `perf record`, `cranelift-jit` appends a placeholder name for each function, which this overwrites.
    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        self.file.write_all_at(lines, self.length)?;
        self.length += lines.len() as u64;
        self.file.set_len(self.length)
    }
}
