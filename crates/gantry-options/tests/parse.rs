use std::path::Path;

use gantry_options::{Dump, LogOutput, Options, Pass, StatsOutput, forked_path};

const TOTAL: &str = "total@/app/cart.rb:10";
const BLOCK: &str = "block in total@/app/cart.rb:12";

fn parse(text: &str) -> Options {
    Options::parse(text).unwrap()
}

#[test]
fn defaults() {
    let options = parse(" \t\n");
    assert_eq!((options.call_threshold, options.stress, options.mem_size), (None, None, 128 << 20));
    assert_eq!((&options.stats, &options.log), (&None, &None));
    assert!(!options.sync && !options.strict && !options.disable);
    assert!(options.compiles(TOTAL) && !options.dumps(Dump::Hir, TOTAL));
}

#[test]
fn optional_values() {
    let options = parse("--stats --log --stress --sync");
    assert_eq!(
        (options.stats, options.log, options.stress),
        (Some(StatsOutput::Print), Some(LogOutput::Stderr), Some(1))
    );
    assert_eq!(parse("--stats=quiet").stats, Some(StatsOutput::Quiet));
    assert_eq!(parse("--log='/tmp/my app.log'").log, Some(LogOutput::File("/tmp/my app.log".into())));
    let here = std::env::current_dir().unwrap();
    assert_eq!(parse("--stats=a.json").stats, Some(StatsOutput::File(here.join("a.json"))));
}

#[test]
fn scalars_take_the_last_value_and_lists_add_up() {
    let options = parse("--sync --mem-size=1 --call-threshold=2 --stats --sync --mem-size=3 --call-threshold=9");
    assert_eq!((options.sync, options.mem_size, options.call_threshold), (true, 3 << 20, Some(9)));
    assert_eq!(parse("--stats=a.json --stats").stats, Some(StatsOutput::Print));
    let options = parse("--skip-pass=inline,unbox-phis --skip-pass=builtins");
    assert_eq!(options.skip_passes, [Pass::Inline, Pass::UnboxPhis, Pass::Builtins]);
}

#[test]
fn an_error_is_one_line_that_names_the_option() {
    for (text, expected) in [
        ("--sinc", "'--sinc'"),
        ("--sinc", "'--sync'"),
        ("--help", "'--help'"),
        ("sync", "'sync'"),
        ("--sync=yes", "--sync"),
        ("--call-threshold=0", "--call-threshold"),
        ("--call-threshold=-1", "--call-threshold"),
        ("--call-threshold", "--call-threshold"),
        ("--mem-size=0", "--mem-size"),
        ("--mem-size=64MB", "--mem-size"),
        ("--mem-size=18446744073709551615", "--mem-size"),
        ("--stats=", "--stats"),
        ("--stress=often", "--stress"),
        ("--dump=hir,ast", "hir, clif, asm"),
        ("--skip-pass=all", "--skip-pass"),
        ("--only-from=/no/such/file", "--only-from"),
        ("--exclude='total", "unclosed quote"),
    ] {
        let error = Options::parse(text).unwrap_err();
        assert!(error.starts_with("GANTRY_OPTS: ") && error.contains(expected), "{text}: {error}");
        assert!(!error.contains('\n') && !error.contains("Usage"), "{text}: {error}");
    }
}

#[test]
fn exclude_matches_a_whole_label_or_name() {
    let options = parse("--exclude=total --exclude=- --exclude=+@");
    assert!(!options.compiles(TOTAL) && !options.compiles("-@v.rb:1") && !options.compiles("+@@v.rb:2"));
    assert!(options.compiles(BLOCK) && options.compiles("totals@a.rb:1") && options.compiles("-@@v.rb:3"));
    let options = parse(&format!("--exclude='{BLOCK}'"));
    assert!(!options.compiles(BLOCK) && options.compiles("block in total@/app/cart.rb:120"));
}

#[test]
fn only_from_lists_full_names() {
    let list = tempfile::NamedTempFile::new().unwrap();
    let option = format!("--only-from={}", list.path().display());
    assert!(!parse(&option).compiles(TOTAL));
    std::fs::write(&list, format!("\u{feff}{BLOCK}\r\n\r\ntotal\r\n")).unwrap();
    assert!(parse(&option).compiles(BLOCK) && !parse(&option).compiles(TOTAL));
    assert!(!parse(&format!("{option} --exclude='block in total'")).compiles(BLOCK));
}

#[test]
fn dump_filter_matches_a_substring() {
    let options = parse("--dump=hir,asm --dump-filter=cart.rb:12");
    assert!(options.dumps(Dump::Asm, BLOCK) && !options.dumps(Dump::Clif, BLOCK) && !options.dumps(Dump::Hir, TOTAL));
}

#[test]
fn a_forked_child_puts_its_pid_before_the_extension() {
    for (parent, child) in [("/a.b/run.1.json", "/a.b/run.1.42.json"), ("/a.b/stats", "/a.b/stats.42")] {
        assert_eq!(forked_path(Path::new(parent), 42), Path::new(child));
    }
}

#[test]
fn the_manual_names_every_option_and_pass() {
    let manual = include_str!("../../../docs/options.md");
    for option in <Options as clap::CommandFactory>::command().get_arguments().filter_map(clap::Arg::get_long) {
        assert!(manual.contains(&format!("`--{option}")), "--{option}");
    }
    for pass in Pass::ALL {
        assert!(manual.contains(&format!("`{}`", pass.name())), "{pass:?}");
    }
}
