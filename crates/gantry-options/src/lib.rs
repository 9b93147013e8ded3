//! The options in `GANTRY_OPTS`.

mod output;
mod pass;
mod selection;

use clap::{Parser, ValueEnum};

pub use output::{LogOutput, StatsOutput, forked_path};
pub use pass::Pass;
use selection::MethodList;

/// The environment variable that holds the options.
pub const VARIABLE: &str = "GANTRY_OPTS";

/// A stage of compilation that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Dump {
    Hir,
    Clif,
    Asm,
}

/// Everything that a user can set. Relative paths are resolved while parsing, so a later `Dir.chdir` does not move
/// the files.
#[derive(Clone, Debug, Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
pub struct Options {
    /// Compile on the Nth call.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub call_threshold: Option<u32>,

    /// Compile on the calling thread.
    #[arg(long)]
    pub sync: bool,

    /// Count events, and say where they go at exit.
    #[arg(long, value_name = "quiet|FILE", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = output::STDERR, value_parser = StatsOutput::parse)]
    pub stats: Option<StatsOutput>,

    /// Load, but wait for `Gantry.enable`.
    #[arg(long)]
    pub disable: bool,

    /// Raise if the JIT cannot start, and abort on a compiler panic.
    #[arg(long)]
    pub strict: bool,

    /// The limit on code plus metadata, in bytes. The option is in megabytes.
    #[arg(long, value_name = "MB", default_value = "128", value_parser = megabytes)]
    pub mem_size: usize,

    /// The seed for forced exits, invalidations and recompilations.
    #[arg(long, value_name = "SEED", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    pub stress: Option<u64>,

    /// Validate HIR and Cranelift IR, and check frameless calls against their descriptions.
    #[arg(long)]
    pub validate: bool,

    /// Generate code for this target too, and discard it. Only builds for the tests have other targets.
    #[arg(long, value_name = "TRIPLE")]
    pub also_target: Option<String>,

    /// Name compiled code for `perf`.
    #[arg(long)]
    pub perf_map: bool,

    /// Register unwind information for compiled code.
    #[arg(long)]
    pub unwind_info: bool,

    /// Log each compilation and invalidation.
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = output::STDERR, value_parser = LogOutput::parse)]
    pub log: Option<LogOutput>,

    /// The stages to print.
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    pub dump: Vec<Dump>,

    /// The passes to leave out.
    #[arg(long = "skip-pass", value_name = "NAME", value_delimiter = ',')]
    pub skip_passes: Vec<Pass>,

    #[arg(long, value_name = "TEXT")]
    dump_filter: Option<String>,

    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    exclude: Vec<String>,

    #[arg(long, value_name = "FILE", value_parser = MethodList::read)]
    only_from: Option<MethodList>,
}

impl Options {
    /// Parses options that are separated and quoted as in a shell. The error is one line that names the option.
    pub fn parse(text: &str) -> Result<Self, String> {
        let words = shlex::split(text).ok_or_else(|| format!("{VARIABLE}: unclosed quote in {text:?}"))?;
        Self::try_parse_from(words).map_err(|error| format!("{VARIABLE}: {}", one_line(&error)))
    }

    /// Whether the method called `name`, in the form `label@path:line`, may be compiled.
    pub fn compiles(&self, name: &str) -> bool {
        !self.exclude.iter().any(|text| selection::is_label_or_name(text, name))
            && self.only_from.as_ref().is_none_or(|list| list.contains(name))
    }

    /// Whether to print this stage of the method called `name`.
    pub fn dumps(&self, what: Dump, name: &str) -> bool {
        self.dump.contains(&what) && self.dump_filter.as_ref().is_none_or(|text| name.contains(text))
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::parse("").expect("no option is required")
    }
}

fn megabytes(text: &str) -> Result<usize, &'static str> {
    let count = text.parse::<usize>().ok().filter(|&count| count > 0);
    count.and_then(|count| count.checked_mul(1 << 20)).ok_or("expected a whole number of megabytes, at least 1")
}

/// Keeps clap's message, its list of values and its suggestion, and drops the usage text.
fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.lines().take_while(|line| !line.starts_with("Usage:"));
    let lines: Vec<_> = lines.map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.join("; ").trim_start_matches("error: ").to_owned()
}
