//! Runs every program in `tests/programs` in the interpreter and in each mode of Gantry, and requires the same output.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use gantry_stats::Total;
use libtest_mimic::{Arguments, Trial};
use similar::TextDiff;
use xtask::paths;
use xtask::process::{self, Outcome};
use xtask::ruby::Ruby;

const TIMEOUT: Duration = Duration::from_secs(60);
const DIFF_LINES: usize = 40;

struct Mode {
    name: &'static str,
    options: &'static str,
    /// A short program may end before the compiler thread has finished anything.
    must_compile: bool,
}

const MODES: &[Mode] = &[
    Mode { name: "eager", options: "--strict --validate --sync --call-threshold=2", must_compile: true },
    Mode {
        name: "steady",
        options: "--strict --validate --sync --call-threshold=30 --also-target=aarch64-unknown-linux-gnu",
        must_compile: true,
    },
    Mode { name: "background", options: "--strict", must_compile: false },
    Mode { name: "stressed", options: "--strict --validate --sync --call-threshold=2 --stress", must_compile: true },
];

struct Program {
    ruby: Ruby,
    path: PathBuf,
    interpreted: OnceLock<Result<Outcome>>,
}

impl Program {
    /// The program has to succeed here, or one that died on its first line would pass in every mode.
    fn interpreted(&self) -> Result<&Outcome> {
        let run = || process::capture(self.ruby.interpreter().arg(&self.path), TIMEOUT)?.require_success();
        self.interpreted.get_or_init(run).as_ref().map_err(|error| anyhow!("in the interpreter: {error:#}"))
    }

    fn check(&self, mode: &Mode) -> Result<()> {
        let expected = self.interpreted()?;
        let (actual, stats) = self.ruby.run_counted(mode.options, &self.path, TIMEOUT)?;
        ensure!(actual.status == expected.status, "{actual}");
        require_same("stdout", &expected.stdout, &actual.stdout)?;
        require_same("stderr", &expected.stderr, &actual.stderr)?;
        ensure!(!mode.must_compile || stats?.get(Total::CompiledIseqs.key()) > 0, "nothing was compiled");
        Ok(())
    }

    fn trial(self: Arc<Self>, name: &str, mode: &'static Mode) -> Trial {
        let repeat = format!("GANTRY_OPTS='{} --stats=quiet' cargo xtask run tests/programs/{name}", mode.options);
        Trial::test(format!("{name}::{}", mode.name), move || {
            self.check(mode).map_err(|error| format!("{error:#}\nTo repeat: {repeat}").into())
        })
    }
}

fn require_same(stream: &str, expected: &str, actual: &str) -> Result<()> {
    let diff = || {
        let diff = TextDiff::from_lines(expected, actual);
        let text = diff.unified_diff().context_radius(0).header("interpreter", "gantry").to_string();
        text.lines().take(DIFF_LINES).collect::<Vec<_>>().join("\n")
    };
    ensure!(expected == actual, "{stream} differs\n{}", diff());
    Ok(())
}

fn main() -> Result<ExitCode> {
    let (ruby, folder) = (Ruby::find()?, paths::root().join("tests/programs"));
    let mut trials = Vec::new();
    for name in paths::files(&folder, "**/*.rb")? {
        let program = Arc::new(Program { ruby: ruby.clone(), path: folder.join(&name), interpreted: OnceLock::new() });
        trials.extend(MODES.iter().map(|mode| program.clone().trial(&name, mode)));
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
