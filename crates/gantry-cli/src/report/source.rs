//! Excerpts of the program's source.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

const CONTEXT_LINES: usize = 2;
/// Generated code can have a whole template on one line.
const MAX_LINE_CHARS: usize = 300;

#[derive(Clone)]
pub struct PathMapping {
    old: PathBuf,
    new: PathBuf,
}

impl FromStr for PathMapping {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (old, new) = text.split_once('=').ok_or("expected OLD=NEW, such as /app=.")?;
        Ok(Self { old: old.into(), new: new.into() })
    }
}

#[derive(Serialize)]
pub struct SourceLine {
    number: usize,
    text: String,
}

pub struct Sources {
    mappings: Vec<PathMapping>,
    files: HashMap<String, String>,
}

impl Sources {
    pub fn new(mappings: Vec<PathMapping>) -> Self {
        Self { mappings, files: HashMap::new() }
    }

    /// The lines around `line`, or none if the file or the line is not there.
    pub fn excerpt(&mut self, file: &str, line: u32) -> Vec<SourceLine> {
        let text = self.files.entry(file.to_owned()).or_insert_with(|| read(file, &self.mappings).unwrap_or_default());
        let line = line as usize;
        let lines: Vec<_> = (1..=line + CONTEXT_LINES)
            .zip(text.lines())
            .filter(|(number, _)| number + CONTEXT_LINES >= line)
            .map(|(number, text)| SourceLine { number, text: text.chars().take(MAX_LINE_CHARS).collect() })
            .collect();
        if lines.iter().any(|found| found.number == line) { lines } else { Vec::new() }
    }
}

fn read(file: &str, mappings: &[PathMapping]) -> Option<String> {
    let file = Path::new(file);
    let mapped = mappings.iter().find_map(|mapping| Some(mapping.new.join(file.strip_prefix(&mapping.old).ok()?)));
    // A program that was read from /dev/stdin must not make the report wait for input.
    let path = Some(mapped.as_deref().unwrap_or(file)).filter(|path| path.is_file())?;
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}
