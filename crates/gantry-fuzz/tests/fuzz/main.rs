//! Only `against_gantry` needs the JIT to be built.

mod against_gantry;
mod generating;
mod planted_bugs;
mod shrinking;

use gantry_fuzz::Campaign;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;
use xtask::ruby::Ruby;

fn campaign(gantry: PathBuf, output: PathBuf, seeds: Range<u64>) -> Campaign {
    let (ruby, shrink_time) = (Ruby::find().unwrap(), Duration::from_secs(60));
    Campaign { ruby, gantry, seeds, jobs: 1, options: None, output, max_failures: 1, shrink_time }
}
