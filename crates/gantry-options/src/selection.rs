//! Choosing methods by name. A name is `label@path:line`, such as `block in total@/app/cart.rb:12`.

use std::collections::HashSet;
use std::{fs, io};

/// The full names in an `--only-from` file.
#[derive(Clone, Debug)]
pub(crate) struct MethodList(HashSet<String>);

impl MethodList {
    pub(crate) fn read(path: &str) -> io::Result<Self> {
        let text = fs::read_to_string(path)?;
        Ok(Self(text.trim_start_matches('\u{feff}').lines().map(|line| line.trim().to_owned()).collect()))
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

pub(crate) fn is_label_or_name(text: &str, name: &str) -> bool {
    // The labels of unary operators end in `@`, so `-` must not match `-@@vector.rb:3`.
    name.strip_prefix(text).is_some_and(|rest| rest.is_empty() || (rest.starts_with('@') && !rest.starts_with("@@")))
}
