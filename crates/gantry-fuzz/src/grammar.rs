//! Reads the rules in `grammar/`.
//!
//! ```text
//! int:                     a rule
//!   8 (`int` + `int`)      a production: its weight, then Ruby with holes
//!   3,x,once x             allowed only where the flags x and once are set
//!   1 begin
//!       `stmt... +x -y *4` one or more statements; sets x and clears y for them; they run about 4 times
//!     end                  further lines of a production are indented by four spaces
//! ```
//!
//! A rule can be recursive only if there is also a `NAME.leaf`, which replaces it with growing odds as nesting
//! deepens. The leaf's first production is what the shrinker substitutes, so it has no holes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

const SOURCES: [&str; 3] = [
    include_str!("../grammar/program.txt"),
    include_str!("../grammar/statements.txt"),
    include_str!("../grammar/expressions.txt"),
];

static RULES: LazyLock<BTreeMap<&str, Vec<Production>>> = LazyLock::new(|| parse(SOURCES));

pub(crate) struct Production {
    pub weight: u32,
    pub required_flags: Vec<&'static str>,
    pub pieces: Vec<Piece>,
}

pub(crate) enum Piece {
    Text(&'static str),
    Hole(Hole),
}

pub(crate) struct Hole {
    pub rule: &'static str,
    pub is_list: bool,
    pub set_flags: Vec<&'static str>,
    pub cleared_flags: Vec<&'static str>,
    pub repeats: u32,
}

pub(crate) fn productions(rule: &str) -> &'static [Production] {
    RULES.get(rule).unwrap_or_else(|| panic!("the grammar has no rule {rule:?}"))
}

/// The name of the rule that ends the recursion of `rule`.
pub(crate) fn leaf_of(rule: &str) -> Option<&'static str> {
    RULES.get_key_value(format!("{rule}.leaf").as_str()).map(|(&name, _)| name)
}

/// What follows `prefix` in the rule names that start with it.
pub(crate) fn names_after(prefix: &str) -> Vec<&'static str> {
    RULES.keys().filter_map(|name| name.strip_prefix(prefix)).collect()
}

fn parse(sources: [&'static str; 3]) -> BTreeMap<&'static str, Vec<Production>> {
    let mut rules = BTreeMap::<_, Vec<Production>>::new();
    let mut rule = "";
    for line in sources.into_iter().flat_map(str::lines).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(continuation) = line.strip_prefix("    ") {
            let production = rules.get_mut(rule).and_then(|rule| rule.last_mut()).expect("a production to continue");
            production.pieces.push(Piece::Text("\n"));
            production.pieces.extend(parse_template(continuation));
        } else if let Some(production) = line.strip_prefix("  ") {
            rules.entry(rule).or_default().push(parse_production(production));
        } else {
            rule = line.strip_suffix(':').unwrap_or_else(|| panic!("not a rule name: {line}"));
        }
    }
    rules
}

fn parse_production(line: &'static str) -> Production {
    let (head, template) = line.split_once(' ').unwrap_or_else(|| panic!("no template: {line}"));
    let mut head = head.split(',');
    let weight = head.next().and_then(|weight| weight.parse().ok()).unwrap_or_else(|| panic!("no weight: {line}"));
    Production { weight, required_flags: head.collect(), pieces: parse_template(template).collect() }
}

fn parse_template(template: &'static str) -> impl Iterator<Item = Piece> {
    let piece = |(index, text)| if index % 2 == 0 { Piece::Text(text) } else { Piece::Hole(parse_hole(text)) };
    template.split('`').enumerate().map(piece)
}

fn parse_hole(text: &'static str) -> Hole {
    let (name, modifiers) = text.split_once(' ').unwrap_or((text, ""));
    let marked = |mark| modifiers.split(' ').filter_map(move |word| word.strip_prefix(mark));
    Hole {
        rule: name.trim_end_matches("..."),
        is_list: name.ends_with("..."),
        set_flags: marked('+').collect(),
        cleared_flags: marked('-').collect(),
        repeats: marked('*').map(|count| count.parse::<u32>().expect("a number after *")).product(),
    }
}
