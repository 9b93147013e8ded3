//! Stats files: one JSON object with the counters as its keys, beside `format`, `format_version`, `sites` and
//! `inlined`.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{error, fmt};

use serde::Serialize;
use serde_json::Value;

use crate::{Inlined, Site, Snapshot};

/// Raised when an existing field changes its meaning. New counters do not raise it.
pub const FORMAT_VERSION: u32 = 1;

const FORMAT: &str = "gantry-stats";

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    format_version: u32,
    #[serde(flatten)]
    counters: &'a BTreeMap<String, u64>,
    sites: Vec<Site>,
    inlined: Vec<Inlined>,
}

/// Why a stats file could not be read. It displays as one line that starts with the path.
#[derive(Debug)]
pub struct ReadError {
    pub path: PathBuf,
    pub problem: Problem,
}

/// What is wrong with a stats file.
#[derive(Debug)]
pub enum Problem {
    Unreadable(io::Error),
    Truncated,
    /// Not a stats file at all, for the reason given.
    Foreign(String),
    NewerVersion(u64),
    /// A stats file with the wrong contents in one field.
    Damaged(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.path.display())?;
        match &self.problem {
            Problem::Unreadable(error) => write!(f, "cannot read the stats file: {error}"),
            Problem::Truncated => write!(f, "the stats file is empty or truncated; write or copy it again"),
            Problem::Foreign(why) => {
                write!(f, "not a Gantry stats file ({why}); write one with GANTRY_OPTS=--stats=FILE")
            }
            Problem::NewerVersion(version) => {
                write!(f, "the file has format version {version} and this Gantry reads {FORMAT_VERSION}; update Gantry")
            }
            Problem::Damaged(why) => write!(f, "the stats file is damaged: {why}"),
        }
    }
}

impl error::Error for ReadError {}

impl Snapshot {
    /// Writes JSON so that a reader sees either the old file or the whole new one.
    pub fn write(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let mut json = serde_json::to_vec_pretty(&Document {
            format: FORMAT,
            format_version: FORMAT_VERSION,
            counters: &self.counters,
            sites: self.ranked_sites(),
            inlined: self.distinct_inlined(),
        })?;
        json.push(b'\n');

        // Renaming over /dev/stdout, a pipe or a link would replace it.
        if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(path, json);
        }
        let folder = path.parent().unwrap_or(path);
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(&json)?;
        file.persist(path)?;
        Ok(())
    }

    /// Reads a stats file. Counters that this version does not know are kept.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        let parsed = fs::read(path).map_err(Problem::Unreadable).and_then(|bytes| parse(&bytes));
        parsed.map_err(|problem| ReadError { path: path.to_owned(), problem })
    }

    /// Reads several stats files and adds them up.
    pub fn read_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, ReadError> {
        let mut sum = Self::default();
        for path in paths {
            sum.merge(&Self::read(path)?);
        }
        Ok(sum)
    }
}

fn parse(bytes: &[u8]) -> Result<Snapshot, Problem> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let value = serde_json::from_str(&text).map_err(|error| {
        if error.is_eof() { Problem::Truncated } else { Problem::Foreign(format!("invalid JSON: {error}")) }
    })?;
    let Value::Object(mut fields) = value else {
        return Err(Problem::Foreign("it is not a JSON object".to_owned()));
    };
    if fields.remove("format").is_none_or(|format| format != FORMAT) {
        return Err(Problem::Foreign(format!("it lacks \"format\": \"{FORMAT}\"")));
    }
    let version = count("format_version", &fields.remove("format_version").unwrap_or_default())?;
    if version > FORMAT_VERSION.into() {
        return Err(Problem::NewerVersion(version));
    }
    let sites = list("sites", fields.remove("sites"))?;
    let inlined = list("inlined", fields.remove("inlined"))?;
    let counters = fields.iter().map(|(key, value)| Ok((key.clone(), count(key, value)?)));
    Ok(Snapshot { counters: counters.collect::<Result<_, _>>()?, sites, inlined })
}

fn count(key: &str, value: &Value) -> Result<u64, Problem> {
    value.as_u64().ok_or_else(|| Problem::Damaged(format!("{key:?} is {value}, not a whole number")))
}

/// A missing list is empty, so that a baseline can be cut down to its counters.
fn list<T: serde::de::DeserializeOwned>(key: &str, value: Option<Value>) -> Result<Vec<T>, Problem> {
    let parsed = value.map_or(Ok(Vec::new()), serde_json::from_value);
    parsed.map_err(|error| Problem::Damaged(format!("in {key:?}, {error}")))
}
