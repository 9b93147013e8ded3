//! Compiles Gantry and lays it out as a folder that Ruby can load.

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use xtask::{paths, process};

pub const PRODUCT: &[&str] = &["--package", "gantry", "--package", "gantry-cli"];
/// Selects the features that `cargo test --workspace` does, so that the two share one build of Cranelift.
pub const PRODUCT_AND_TESTS: &[&str] = &["--workspace", "--lib", "--bins", "--tests"];

/// A cargo command in the release profile.
pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(paths::root()).env("CARGO_TARGET_DIR", paths::target_dir()).args([subcommand, "--release"]);
    command
}

pub fn build(selection: &[&str]) -> Result<()> {
    process::run(cargo("build").args(selection))?;
    let (library, release, gem) = (paths::root().join("lib"), paths::target_dir().join("release"), paths::gem_dir());
    for file in paths::files(&library, "**/*.rb")? {
        install(&library.join(&file), &gem.join(&file))?;
    }
    install(&release.join("libgantry.so"), &gem.join("gantry/native.so"))?;
    install(&release.join("gantry"), &gem.join("gantry/gantry-cli"))
}

/// Replaces `to` by renaming, because writing into a mapped file would crash the processes that run it.
fn install(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().context("the destination has no folder")?;
    fs::create_dir_all(folder)?;
    let copy = NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &copy).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(copy.persist(to)?)
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn installing_leaves_an_open_file_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let (from, to) = (folder.path().join("built"), folder.path().join("gantry/native.so"));
        fs::write(&from, "old").unwrap();
        install(&from, &to).unwrap();
        let in_use = fs::File::open(&to).unwrap();

        fs::write(&from, "new").unwrap();
        install(&from, &to).unwrap();
        assert_eq!(io::read_to_string(in_use).unwrap(), "old");
        assert_eq!(fs::read_to_string(to).unwrap(), "new");
    }
}
