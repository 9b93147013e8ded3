//! Times ruby-bench's benchmarks under YJIT and Gantry, and writes a Markdown table and a chart.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use xtask::ruby::Ruby;
use xtask::{paths, process};

use crate::bench::{Jit, geometric_mean};

const TIMEOUT: Duration = Duration::from_secs(600);
const SETS: [(&str, &str); 2] = [
    ("compute", "binarytrees blurhash fannkuchredux fib matmul nbody nqueens optcarrot rubykon sudoku"),
    (
        "apps",
        "activerecord chunky-png erubi erubi-rails graphql liquid-compile liquid-render mail psych-load rack railsbench \
         sequel",
    ),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// A writable checkout of ruby/ruby-bench. Its gems must be installed, or on RUBYLIB
    checkout: PathBuf,
    /// Benchmarks, or the sets compute and apps
    #[arg(default_values = ["compute", "apps"])]
    names: Vec<String>,
    /// Run each benchmark this often under each JIT in turn, and keep the best of each figure
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Draw the speeds into this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
}

/// Seconds per iteration, seconds for the first iteration, and peak megabytes.
type Figures = [f64; 3];

fn measure(ruby: &Ruby, jit: Jit, folder: &Path, name: &str) -> Result<Figures> {
    let single_file = folder.join(format!("{name}.rb"));
    let program = if single_file.exists() { single_file } else { folder.join(name).join("benchmark.rb") };
    // YJIT compiles a method on its 30th call, and these call their hot method once or twice in an iteration.
    let iterations = if ["fannkuchredux", "matmul", "nqueens", "sudoku"].contains(&name) { "54" } else { "9" };
    let mut command = jit.command(ruby);
    command.envs(env::var_os("RUBYOPT").map(|options| ("RUBYOPT", options))).env("BENCH_ITERATIONS", iterations);
    command.arg("-I").arg(paths::root().join("tests/support/ruby_bench")).arg(program);
    let output = process::capture(&mut command, TIMEOUT)?.require_success()?.stdout;
    let figures = output
        .lines()
        .last()
        .and_then(|line| line.split(' ').map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>());
    figures.and_then(|figures| figures.try_into().ok()).with_context(|| format!("{name} printed no measurement"))
}

fn chart(speeds: &[(&str, f64)]) -> String {
    let scale = 480.0 / speeds.iter().map(|&(_, speed)| speed).fold(2.0, f64::max);
    let height = 20 * speeds.len() + 30;
    let bar = |(&(name, speed), y): (&(&str, f64), usize)| {
        let (name, width) = (name.replace(['<', '&'], ""), speed * scale);
        format!(
            r##"<text x="115" y="{y}" text-anchor="end">{name}</text><rect x="120" y="{}" width="{width:.0}" height="14" fill="#3b6ea5"/><text x="{:.0}" y="{y}">{speed:.2}</text>"##,
            y - 11,
            125.0 + width
        )
    };
    let (bars, yjit): (Vec<String>, _) = (speeds.iter().zip((36..).step_by(20)).map(bar).collect(), 120.0 + scale);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="650" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{}
<path d="M{yjit:.0} 20V{height}" stroke="#c33"/><text x="{yjit:.0}" y="14" text-anchor="middle">YJIT's speed</text>
</svg>
"##,
        bars.join("\n")
    )
}

pub fn run(ruby: &Ruby, arguments: &Arguments) -> Result<()> {
    let folder = std::path::absolute(arguments.checkout.join("benchmarks"))?;
    let mut speeds = Vec::new();
    for given in &arguments.names {
        println!("\n| {given} | YJIT ms | Gantry ms | Speed | First iteration's speed | YJIT MB | Gantry MB |");
        println!("|---|--:|--:|--:|--:|--:|--:|");
        let mut ratios = [Vec::new(), Vec::new()];
        for name in SETS.iter().find(|(set, _)| set == given).map_or(given.as_str(), |(_, names)| names).split(' ') {
            let mut best = [[f64::INFINITY; 3]; 2];
            for index in (0..arguments.runs).flat_map(|_| 0..2) {
                let figures = measure(ruby, [Jit::Yjit, Jit::Gantry][index], &folder, name)?;
                best[index] = std::array::from_fn(|figure| best[index][figure].min(figures[figure]));
            }
            let [yjit, gantry] = best;
            let [speed, first] = [0, 1].map(|figure| yjit[figure] / gantry[figure]);
            let [yjit_ms, gantry_ms] = best.map(|figures| figures[0] * 1e3);
            println!(
                "| {name} | {yjit_ms:.1} | {gantry_ms:.1} | {speed:.2} | {first:.2} | {:.0} | {:.0} |",
                yjit[2], gantry[2]
            );
            ratios.iter_mut().zip([speed, first]).for_each(|(column, ratio)| column.push(ratio));
            speeds.push((name, speed));
        }
        let [speed, first] = ratios.map(|column| geometric_mean(&column));
        println!("| **Geometric mean** | | | **{speed:.2}** | **{first:.2}** | | |");
    }
    arguments.chart.iter().try_for_each(|path| {
        fs::write(path, chart(&speeds)).with_context(|| format!("cannot write {}", path.display()))
    })
}
