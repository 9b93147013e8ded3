use crate::{Run, Sandbox};

/// Stands in for a JIT with a planted bug: it honours the options that bisect uses, and compiles 20 methods.
const JIT: &str = r#"
eval "set -- $GANTRY_OPTS"
log=/dev/null
for option; do
  case $option in
    --log=*) log=${option#*=} ;;
    --only-from=*) only=${option#*=} ;;
    --exclude=*) excluded=${option#*=} ;;
    --skip-pass=*) skipped="$skipped ${option#*=} " ;;
  esac
done
name() { echo "block in m$1@/my app/it's.rb:$1"; }
compiled() { [ "$(name $1)" != "$excluded" ] && { [ -z "$only" ] || grep -qxF "$(name $1)" "$only"; }; }
ran() { case $skipped in *" $1 "*) return 1 ;; esac; }
[ $log = /dev/null ] || for i in $(seq 20); do printf 'compile\t%s\t9 bytes\n' "$(name $i)" >> "$log"; done
"#;

fn bisect(options: &str, behavior: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("app.sh", &format!("{JIT}\n{behavior}\n"));
    sandbox.gantry(&format!("bisect {options} -- sh app.sh"))
}

#[test]
fn finds_the_method_and_the_pass_behind_wrong_output() {
    let run = bisect("", "if compiled 13 && ran inline && ran narrow-ranges; then echo 41; else echo 42; fi");
    run.expect(0, "Method:\n  block in m13@/my app/it's.rb:13\nPass: narrow-ranges (skipping inline also hides it)\n");
    run.expect(0, "The command behaves with this added");
    assert!(run.stderr.contains("10 methods: good\n10 methods: bad\n"), "{run:#?}");
    let workaround = gantry_options::Options::parse(run.stdout.lines().last().unwrap()).unwrap();
    assert!(!workaround.compiles("block in m13@/my app/it's.rb:13"));
}

#[test]
fn finds_methods_that_crash_together_despite_varying_output() {
    let run = bisect("", "echo $$; if compiled 2 && compiled 17; then kill -KILL $$; fi");
    run.expect(0, "together:\n  block in m2@/my app/it's.rb:2\n  block in m17@/my app/it's.rb:17\nPass: none");
}

#[test]
fn says_when_there_is_more_than_one_bug() {
    let run = bisect("", "if { compiled 3 || compiled 4; } && { ran inline || ran builtins; }; then exit 1; fi");
    run.expect(0, "Passes: inline, builtins (each fails without the others)\nOther methods fail too");
}

#[test]
fn a_hang_is_a_failure() {
    let run = bisect("--timeout=2", r#"if [ -z "$only" ]; then sleep 600; fi"#);
    assert!(run.stderr.contains("20 methods compiled: timed out"), "{run:#?}");
    run.expect(2, "did not repeat");
}

#[test]
fn explains_why_it_cannot_bisect() {
    bisect("", "echo 42").expect(1, "same exit status and output");
    bisect("", "echo $$").expect(2, "output varies even with nothing compiled");
    Sandbox::new().gantry("bisect -- true").expect(2, "compiled nothing");
    Sandbox::new().gantry("bisect -- ./missing").expect(2, "cannot run ./missing");
    Sandbox::new().gantry_with("--sinc", "bisect -- true").expect(2, "--sinc");
}
