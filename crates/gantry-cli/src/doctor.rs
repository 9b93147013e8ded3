//! `gantry doctor`. The gem knows what it needs, so this runs it and relays its answer.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Output};

use anyhow::{Context, Result};
use gantry_options::{Options, VARIABLE};

const PROBE: &str = include_str!("doctor_probe.rb");
const PROBE_OPTIONS: &str = "--strict --sync --call-threshold=2 --stats=quiet";

/// Check that a Ruby can run Gantry, and say what to do if not.
///
/// This starts the Ruby in the current environment, loads the gem and compiles a test method. The exit status is 1 if
/// that fails.
#[derive(clap::Args)]
pub struct Doctor {
    /// The Ruby to check. The default is the one that the gem is installed in, or else `ruby` on the PATH.
    #[arg(long, value_name = "PATH", env = "GANTRY_RUBY", hide_env = true, default_value = "ruby")]
    #[arg(hide_default_value = true)]
    ruby: PathBuf,
}

impl Doctor {
    pub fn run(self) -> Result<ExitCode> {
        let output = self.probe()?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        let field = |tag: &str| stdout.lines().find_map(|line| line.strip_prefix(tag)?.strip_prefix('\t'));

        let mut lines = vec![format!("Ruby:     {}", field("ruby").unwrap_or(&self.ruby.to_string_lossy()))];
        lines.extend(field("gem").map(|gem| format!("Gantry:   {gem}")));

        let mut problems = Vec::new();
        match Options::parse(&env::var_os(VARIABLE).unwrap_or_default().to_string_lossy()) {
            Ok(options) if options.disable => {
                lines.push(format!("Note:     {VARIABLE} has --disable, so the JIT waits for Gantry.enable"));
            }
            Ok(_) => {}
            Err(error) => problems.push(error),
        }
        match (field("problem"), field("ok")) {
            (Some(problem), _) => problems.push(problem.to_owned()),
            (None, Some(ok)) if output.status.success() => lines.push(format!("Test:     {ok}")),
            (None, _) => {
                let stderr = String::from_utf8_lossy(&output.stderr);
                let start: Vec<_> = stderr.lines().take(10).collect();
                problems.push(format!("Ruby did not finish the test ({})\n{}", output.status, start.join("\n")));
            }
        }

        lines.extend(problems.iter().map(|problem| format!("Problem:  {}", problem.trim_end())));
        let (verdict, status) =
            if problems.is_empty() { ("can", ExitCode::SUCCESS) } else { ("cannot", ExitCode::FAILURE) };
        crate::print(&format!("{}\nGantry {verdict} run here.\n", lines.join("\n")))?;
        Ok(status)
    }

    fn probe(&self) -> Result<Output> {
        let mut command = Command::new(&self.ruby);
        if let Some(folders) = load_path() {
            command.arg("-I").arg(folders);
        }
        let output = command.args(["-e", PROBE]).env(VARIABLE, PROBE_OPTIONS).output();
        output.with_context(|| format!("cannot run {}; name a Ruby with --ruby", self.ruby.display()))
    }
}

/// The copy of the gem that this command came with. The gem's launcher names it; a build has it one folder up.
fn load_path() -> Option<OsString> {
    env::var_os("GANTRY_LOAD_PATH").or_else(|| {
        let folder = env::current_exe().ok()?.parent()?.parent()?.to_owned();
        folder.join("gantry.rb").is_file().then(|| folder.into())
    })
}
