//! Finds or installs a Ruby that Gantry can serve, and starts it with or without Gantry.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gantry_stats::Snapshot;

use crate::paths;
use crate::process::{self, Outcome};

const CONDA_PACKAGE: &str = "ruby=4.0.6";
const REQUIREMENT: &str = "CRuby 4.0 built with --enable-shared and ZJIT";
const SUITABILITY_TEST: &str = r#"
    require "rbconfig"
    exit RUBY_VERSION.start_with?("4.0.") && RbConfig::CONFIG.values_at("ENABLE_SHARED", "ZJIT_SUPPORT").none?("no")
"#;

#[derive(Clone, Debug)]
pub struct Ruby {
    pub path: PathBuf,
}

impl Ruby {
    /// `$RUBY`, else a suitable `ruby` on the PATH, else conda-forge's, installed in the build folder.
    pub fn find() -> Result<Self> {
        if let Some(name) = env::var_os("RUBY").filter(|name| !name.is_empty()) {
            let path = which::which(&name).with_context(|| format!("RUBY is {name:?}, which is not a program"))?;
            let ruby = Self { path: std::path::absolute(path)? };
            ensure!(ruby.is_suitable(), "RUBY is {name:?}, but Gantry needs {REQUIREMENT}");
            return Ok(ruby);
        }
        let prefix = paths::target_dir().join("ruby");
        let installed = Self { path: prefix.join("bin/ruby") };
        let on_path = which::which_all("ruby").into_iter().flatten().map(|path| Self { path });
        if let Some(ruby) = on_path.chain([installed.clone()]).find(Self::is_suitable) {
            return Ok(ruby);
        }
        install(&prefix)?;
        ensure!(installed.is_suitable(), "{} is not {REQUIREMENT}", installed.path.display());
        Ok(installed)
    }

    fn is_suitable(&self) -> bool {
        let output = self.interpreter().args(["--disable-gems", "-e", SUITABILITY_TEST]).output();
        output.is_ok_and(|output| output.status.success())
    }

    /// Ruby with no JIT, whatever the caller's environment asks for.
    pub fn interpreter(&self) -> Command {
        let mut command = Command::new(&self.path);
        for variable in ["RUBYOPT", "RUBY_YJIT_ENABLE", "RUBY_ZJIT_ENABLE", "RUBY_BOX", "GANTRY_OPTS"] {
            command.env_remove(variable);
        }
        command.env("LC_ALL", "C.UTF-8");
        command
    }

    /// Ruby with Gantry loaded and given exactly `options`.
    pub fn gantry(&self, options: &str) -> Command {
        let mut command = self.interpreter();
        command.args(gantry_flags()).env("GANTRY_OPTS", options);
        command
    }

    /// Runs `program` with Gantry, and reads the stats that it writes at exit.
    pub fn run_counted(&self, options: &str, program: &Path, timeout: Duration) -> Result<(Outcome, Result<Snapshot>)> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("stats.json");
        let options = format!("{options} '--stats={}'", file.display());
        let outcome = process::capture(self.gantry(&options).arg(program), timeout)?;
        Ok((outcome, Snapshot::read(file).map_err(Into::into)))
    }
}

/// The flags that make Ruby load the built Gantry.
pub fn gantry_flags() -> [String; 2] {
    [format!("-I{}", paths::gem_dir().display()), "-rgantry".to_owned()]
}

fn install(prefix: &Path) -> Result<()> {
    let installer = ["micromamba", "mamba", "conda"].into_iter().find_map(|name| which::which(name).ok());
    let installer = installer.with_context(|| {
        format!("no suitable Ruby found: set RUBY to {REQUIREMENT}, or install micromamba, mamba or conda to fetch one")
    })?;
    eprintln!("Installing conda-forge's {CONDA_PACKAGE} in {}", prefix.display());
    let mut command = Command::new(installer);
    command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    // `cargo xtask ruby` must print nothing but the path.
    process::run(command.arg(prefix).arg(CONDA_PACKAGE).stdout(io::stderr()))
}
