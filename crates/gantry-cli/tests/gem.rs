//! The gem where it cannot be built: it must still install, and applications must still boot.

use std::env;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// Runs `$RUBY` with `home` as its only gem folder and no cargo. Returns the exit status and everything printed.
fn ruby(home: &Path, options: &str, arguments: &[&str]) -> (i32, String) {
    let output = Command::new(env::var_os("RUBY").unwrap_or_else(|| "ruby".into()))
        .args(arguments)
        .current_dir(home)
        .envs([("GEM_HOME", home), ("GEM_PATH", home), ("CARGO", &home.join("no-cargo"))])
        .env("GANTRY_OPTS", options)
        .env_remove("RUBYOPT")
        .env_remove("RUBYLIB")
        .output()
        .expect("no Ruby found: run `cargo xtask test`, or set RUBY");
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn gem(home: &Path, arguments: &[&str]) {
    let (status, output) =
        ruby(home, "", &[&["-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)"], arguments].concat());
    assert_eq!(status, 0, "{output}");
}

#[test]
fn installs_without_rust_and_explains_itself() {
    let folder = TempDir::new().unwrap();
    let home = folder.path();
    let (root, package) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../.."), home.join("gantry.gem"));
    gem(home, &["-C", root, "build", "gantry.gemspec", "--output", package.to_str().unwrap()]);
    // conda-forge's gemrc overrides GEM_HOME for the gem command.
    gem(home, &["install", "--local", "--no-document", "--install-dir", home.to_str().unwrap(), "gantry.gem"]);

    let program = ["-w", "-rgantry", "-e", "p [Gantry::VERSION, Gantry.enable, Gantry.enabled?, Gantry.stats]"];
    let (status, output) = ruby(home, "", &program);
    let lines: Vec<_> = output.lines().collect();
    assert_eq!((status, lines.len()), (0, 2), "{output}");
    assert_eq!(lines[0], format!("[{:?}, false, false, {{}}]", env!("CARGO_PKG_VERSION")));
    let reason = lines[1].strip_prefix("gantry: not enabled: ").unwrap();
    assert!(reason.starts_with("cargo was not found") && reason.contains("gem pristine gantry"), "{reason}");

    let (status, output) = ruby(home, "--strict", &program);
    assert!(status == 1 && output.contains(&format!("{reason} (Gantry::Error)")), "{output}");
    assert_eq!(ruby(home, "--strict --disable", &["-rgantry", "-e", "print 1"]), (0, "1".to_owned()));
    assert_eq!(ruby(home, "", &["bin/gantry", "doctor"]), (2, format!("gantry: {reason}\n")));

    for (constant, value) in [("RUBY_ENGINE", "jruby"), ("RUBY_VERSION", "3.4.1"), ("RUBY_PLATFORM", "arm64-darwin24")]
    {
        let script = format!("Object.send(:remove_const, :{constant}); {constant} = '{value}'; require 'gantry'");
        let (status, output) = ruby(home, "", &["--disable-gems", &format!("-I{root}/lib"), "-e", &script]);
        assert!(status == 0 && output.contains(value) && output.lines().count() == 1, "{output}");
    }
}
