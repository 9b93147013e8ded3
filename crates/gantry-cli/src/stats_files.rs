//! Stats files as they are named on the command line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gantry_stats::Snapshot;

/// Adds up the files, and the `.json` files in the folders.
pub fn read(paths: &[PathBuf]) -> Result<Snapshot> {
    Ok(Snapshot::read_all(list(paths)?)?)
}

/// A file that overlapping patterns name twice is listed once.
pub fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = BTreeMap::new();
    for path in paths {
        let found = if path.is_dir() { json_files(path)? } else { vec![path.clone()] };
        files.extend(found.into_iter().map(|file| (file.canonicalize().unwrap_or_else(|_| file.clone()), file)));
    }
    Ok(files.into_values().collect())
}

fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.with_context(|| format!("{}: cannot read the folder", folder.display()))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    ensure!(!files.is_empty(), "{}: the folder has no .json files", folder.display());
    Ok(files)
}
