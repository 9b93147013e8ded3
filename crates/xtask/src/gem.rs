//! Packs the release build as a gem for this platform, which installs without Rust.

use anyhow::Result;
use xtask::ruby::Ruby;
use xtask::{paths, process};

pub fn pack(ruby: &Ruby) -> Result<()> {
    let mut command = ruby.interpreter();
    command.current_dir(paths::root()).args(["-e", include_str!("pack_gem.rb")]);
    process::run(command.arg(paths::gem_dir()).arg(paths::target_dir()))
}
