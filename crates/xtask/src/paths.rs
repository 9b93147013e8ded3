//! Places in the checkout and in the build folder.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::Result;

/// Overrides [`gem_dir`]. `cargo xtask test` sets it for every test.
pub const GEM_DIR_VARIABLE: &str = "GANTRY_GEM_DIR";

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is two folders below the root")
}

pub fn target_dir() -> PathBuf {
    from_environment("CARGO_TARGET_DIR").unwrap_or_else(|| root().join("target"))
}

/// The folder to pass to `ruby -I`.
pub fn gem_dir() -> PathBuf {
    from_environment(GEM_DIR_VARIABLE).unwrap_or_else(|| target_dir().join("gantry"))
}

fn from_environment(variable: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(variable)?).ok()
}

/// The files below `folder` that match the glob `pattern`, sorted, as paths relative to `folder`.
pub fn files(folder: &Path, pattern: &str) -> Result<Vec<String>> {
    let escaped = glob::Pattern::escape(&folder.to_string_lossy());
    let mut found = Vec::new();
    for path in glob::glob(&format!("{escaped}/{pattern}"))? {
        let path = path?;
        if path.is_file() {
            found.push(path.strip_prefix(folder)?.to_string_lossy().into_owned());
        }
    }
    Ok(found)
}
