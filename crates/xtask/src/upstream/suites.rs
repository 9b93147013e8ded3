//! CRuby's three test suites: which files may run, how to start them, and how to read their reports.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use regex::Regex;
use xtask::paths;
use xtask::process::Outcome;
use xtask::ruby::{Ruby, gantry_flags};

const EXCLUDED: &[&str] = &[
    // These change the priority of other processes, or the root folder.
    "spec/ruby/core/process/setpriority_spec.rb",
    "spec/ruby/core/dir/chroot_spec.rb",
    // These open sockets.
    "spec/ruby/core/io/nonblock_spec.rb",
    "spec/ruby/core/file/socket_spec.rb",
    "spec/ruby/core/file/ftype_spec.rb",
    "spec/ruby/core/file/stat/ftype_spec.rb",
    "spec/ruby/core/file/stat/socket_spec.rb",
    "spec/ruby/core/filetest/socket_spec.rb",
    "test/ruby/test_file_exhaustive.rb",
    "test/ruby/test_io.rb",
    "test/ruby/test_io_timeout.rb",
    // These start Ruby in ways that Gantry declines to serve.
    "test/ruby/test_box.rb",
    "test/ruby/test_yjit.rb",
    "test/ruby/test_yjit_exit_locations.rb",
    "test/ruby/test_zjit.rb",
];

/// The files of `test/ruby` that are about calls, control flow and the ways to observe them.
const VM_TESTS: &str = "alias arity assignment backtrace basicinstructions call case const continuation defined eval \
    exception fiber flip inlinecache iterator keyword lambda method method_cache optimization pattern_matching proc \
    refinement settracefunc shapes super variable whileuntil yield";

/// An installed Ruby lacks these C extensions of `-test-`. With empty files in their place, `test_call.rb` and
/// `test_keyword.rb` load, and only the few tests that use them fail, in the interpreter too.
const MISSING_EXTENSIONS: &[&str] = &["iter.rb", "rb_call_super_kw.rb"];

/// A spec that lists the loaded libraries, of which Gantry is one.
const EXCLUDED_EXAMPLE: &str = "are already required";

/// Failure messages by test name.
pub type Failures = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Bootstrap,
    Mspec,
    TestUnit,
}

/// Files that run in one process.
#[derive(Debug)]
pub struct Batch {
    pub runner: Runner,
    pub name: String,
    /// Relative to the source tree.
    pub files: Vec<String>,
}

/// Besides those that are unsafe or slow: two that start YJIT, and one that counts on unused objects being allocated.
const EXCLUDED_TESTS: &str =
    "--name=!/setpriority|chroot|memory_leak|_with_yjit|TestRubyOptions#test_enable$|thrashing_for_young_objects/";

impl Batch {
    pub fn single(runner: Runner, file: &str) -> Self {
        Self { runner, name: file.to_owned(), files: vec![file.to_owned()] }
    }
}

fn patterns(selection: &str) -> Vec<String> {
    match selection.trim_end_matches('/') {
        "bootstraptest" => vec!["bootstraptest/test_*.rb".to_owned()],
        "test/ruby" => vec!["test/ruby/test_*.rb".to_owned()],
        "vm" => VM_TESTS.split_whitespace().map(|name| format!("test/ruby/test_{name}.rb")).collect(),
        spec if spec.starts_with("language") || spec.starts_with("core") => patterns(&format!("spec/ruby/{spec}")),
        file if file.starts_with("test_") => vec![format!("test/ruby/{}.rb", file.trim_end_matches(".rb"))],
        file if file.ends_with(".rb") => vec![file.to_owned()],
        folder => vec![format!("{folder}/**/*_spec.rb")],
    }
}

/// The runner for `file`, or `None` if the file must not run.
fn runner(file: &str) -> Option<Runner> {
    let known = [
        ("bootstraptest/test_", Runner::Bootstrap),
        ("spec/ruby/language/", Runner::Mspec),
        ("spec/ruby/core/", Runner::Mspec),
        ("test/ruby/test_", Runner::TestUnit),
    ];
    let (_, runner) = known.into_iter().find(|(prefix, _)| file.starts_with(prefix))?;
    (!EXCLUDED.contains(&file) && !file.contains("..")).then_some(runner)
}

/// Specs are too many for a process each, so each folder of them is one batch.
pub fn select(tree: &Path, selections: &[String]) -> Result<Vec<Batch>> {
    let mut chosen = BTreeMap::new();
    for selection in selections {
        let mut found = Vec::new();
        for pattern in patterns(selection) {
            found.extend(paths::files(tree, &pattern)?.into_iter().filter_map(|file| Some((runner(&file)?, file))));
        }
        ensure!(!found.is_empty(), "{} has no tests to run for `{selection}`", tree.display());
        chosen.extend(found.into_iter().map(|(runner, file)| (file, runner)));
    }
    let mut batches = BTreeMap::new();
    for (file, runner) in chosen {
        let name = match file.rsplit_once('/') {
            Some((folder, _)) if runner == Runner::Mspec => folder.to_owned(),
            _ => file.clone(),
        };
        batches.entry(name.clone()).or_insert(Batch { runner, name, files: Vec::new() }).files.push(file);
    }
    Ok(batches.into_values().collect())
}

impl Batch {
    /// The command that runs the batch: with Gantry if there are `options`, else in the interpreter.
    pub fn command(&self, ruby: &Ruby, tree: &Path, scratch: &Path, options: Option<&str>) -> Result<Command> {
        let mut command = ruby.interpreter();
        command.current_dir(scratch).env("TMPDIR", scratch).envs(options.map(|options| ("GANTRY_OPTS", options)));
        let flags = options.map(|_| gantry_flags().join(" "));
        let target = format!("--ruby={}", ruby.path.display());
        match self.runner {
            Runner::Bootstrap => {
                command.arg("--disable-gems").arg(tree.join("bootstraptest/runner.rb"));
                let target = format!("{target} --disable-gems {}", flags.unwrap_or_default());
                command.args([&target, "--quiet", "--timeout=60"]);
            }
            // Through RUBYOPT, Gantry is also loaded by the Rubies that the tests start.
            Runner::Mspec => {
                command.envs(flags.map(|flags| ("RUBYOPT", flags))).current_dir(tree.join("spec/ruby"));
                command.env("RUBY_EXE", &ruby.path).env("SPEC_TEMP_DIR", scratch.join("specs"));
                command.arg(tree.join("spec/mspec/bin/mspec-run"));
                command.args(["--timeout", "60", "--exclude", EXCLUDED_EXAMPLE]);
            }
            Runner::TestUnit => {
                let stand_ins = scratch.join("lib/-test-");
                fs::create_dir_all(&stand_ins)?;
                MISSING_EXTENSIONS.iter().try_for_each(|name| fs::write(stand_ins.join(name), ""))?;
                command.arg("-I").arg(scratch.join("lib"));
                command.envs(flags.map(|flags| ("RUBYOPT", flags))).arg(tree.join("test/runner.rb"));
                command.arg(format!("--excludes-dir={}", tree.join("test/.excludes").display()));
                command.args([&target, "--test-order=sorted", EXCLUDED_TESTS]);
            }
        }
        command.args(self.files.iter().map(|file| tree.join(file)));
        Ok(command)
    }
}

impl Runner {
    /// What failed, or `None` if the run did not get as far as its summary.
    pub fn failures(self, outcome: &Outcome) -> Option<Failures> {
        let (heading, summary) = match self {
            Self::Bootstrap => (r"(?m)^#\d+ (\S+:\d+): ", r"PASS all \d+ tests|FAIL \d+/\d+ tests failed"),
            Self::Mspec => (r"(?m)^\d+\)\n((?:.+\n)*?.*) (?:FAILED|ERROR)$", r"\d+ files?, \d+ examples?, "),
            Self::TestUnit => (r"(?m)^ *\d+\) (?:Failure|Error|Timeout):\n(.+?)(?: \[.*\])?:$", r"\d+ tests, \d+ as"),
        };
        let regex = |pattern| Regex::new(pattern).expect("the pattern is valid");
        let report = format!("{}\n{}", outcome.stdout, outcome.stderr);
        let exited = outcome.status.is_some_and(|status| status.code().is_some());
        // Bootstraptest is silent about a file whose tests are all for other platforms.
        let finished = regex(summary).is_match(&report) || (self == Self::Bootstrap && outcome.succeeded());

        let heading = regex(heading);
        let names = heading.captures_iter(&report).map(|found| found[1].replace('\n', " "));
        let messages = heading.split(&report).skip(1).map(|message| message.trim().to_owned());
        let failures: Failures = names.zip(messages).collect();
        (exited && finished && (outcome.succeeded() || !failures.is_empty())).then_some(failures)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::ExitStatus;

    use super::*;

    const FAILED: i32 = 1 << 8;
    const ABORTED: i32 = 6;

    fn failed_names(runner: Runner, status: i32, report: &str) -> Option<Vec<String>> {
        let status = Some(ExitStatus::from_raw(status));
        let failures = runner.failures(&Outcome { status, stdout: report.to_owned(), stderr: String::new() })?;
        Some(failures.into_keys().collect())
    }

    #[test]
    fn reads_each_runners_report() {
        let bootstrap = "#7 test_a.rb:12: \n  1 + 1 #=> 3\nFAIL 1/9 tests failed\n";
        assert_eq!(failed_names(Runner::Bootstrap, FAILED, bootstrap).unwrap(), ["test_a.rb:12"]);
        let mspec = ".F\n\n1)\nA#b adds FAILED\nno\n\n2)\nA#c\nloads ERROR\nno\n\n1 file, 2 examples, 1 failure\n";
        assert_eq!(failed_names(Runner::Mspec, FAILED, mspec).unwrap(), ["A#b adds", "A#c loads"]);
        let unit = "  1) Failure:\nT#test_a [t.rb:3]:\nno\n\n  2) Error:\nT#test_b:\nno\n\n2 tests, 2 assertions\n";
        assert_eq!(failed_names(Runner::TestUnit, FAILED, unit).unwrap(), ["T#test_a", "T#test_b"]);
    }

    #[test]
    fn an_unexplained_ending_is_not_a_pass() {
        let summary = "2 tests, 2 assertions\n";
        assert_eq!(failed_names(Runner::TestUnit, 0, summary), Some(Vec::new()));
        assert_eq!(failed_names(Runner::TestUnit, ABORTED, summary), None);
        assert_eq!(failed_names(Runner::TestUnit, FAILED, summary), None);
        assert_eq!(failed_names(Runner::TestUnit, 0, ""), None);
    }

    #[test]
    fn excluded_files_do_not_run_even_when_named() {
        let tree = tempfile::tempdir().unwrap();
        let folder = tree.path().join("spec/ruby/core/process");
        fs::create_dir_all(&folder).unwrap();
        for file in ["pid_spec.rb", "setpriority_spec.rb"] {
            fs::write(folder.join(file), "").unwrap();
        }
        let batches = select(tree.path(), &["core".to_owned()]).unwrap();
        assert_eq!(batches[0].files, ["spec/ruby/core/process/pid_spec.rb"]);
        assert!(select(tree.path(), &["core/process/setpriority_spec.rb".to_owned()]).is_err());
    }
}
