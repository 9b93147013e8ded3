//! Expands the grammar into a program.
//!
//! A method calls only methods defined before it, and only while an estimate of the work stays small. The holes that
//! need such knowledge are filled here, in `Generator::fill`; everything else is in the grammar.

use crate::grammar::{self, Hole, Piece, Production};
use crate::tree::Node;
use std::collections::BTreeSet;

const PRELUDE: &str = include_str!("prelude.rb");
/// A call site is generated only if its repeats times the callee's work stay below this.
const CALL_BUDGET: u32 = 500;
/// In percent, by nesting depth. Deeper than this there are only leaves.
const STATEMENT_LEAF_ODDS: [u32; 2] = [50, 80];
const EXPRESSION_LEAF_ODDS: [u32; 3] = [30, 65, 85];
const OPTIONAL_PARAMETERS: [&str; 4] = ["k", "rest", "opts", "blk"];

/// The program for `seed`. It is a module of its own and needs the prelude that [`script`] adds.
pub fn generate(seed: u64) -> Node {
    let mut generator = Generator { seed, random: fastrand::Rng::with_seed(seed), methods: vec![], work: 0, names: 0 };
    generator.expand("program", &Scope::default())
}

/// A Ruby file that runs `programs`.
pub fn script(programs: &Node) -> String {
    format!("{PRELUDE}\n{programs}\n")
}

pub(crate) fn module_name(seed: u64) -> String {
    format!("P{seed}")
}

/// Whether the program redefines a core method, which would spoil its process for other programs.
pub(crate) fn redefines_core(seed: u64) -> bool {
    seed % 199 == 198
}

struct Method {
    name: String,
    signature: &'static str,
    returns_integer: bool,
    work: u32,
}

#[derive(Clone)]
struct Scope {
    flags: Vec<&'static str>,
    /// How often code here runs for one call of its method, roughly.
    repeats: u32,
    statement_depth: usize,
    expression_depth: usize,
    /// The method being defined, as an index into `Generator::methods`.
    method: usize,
    /// The method that a call here would go to.
    callee: Option<usize>,
}

impl Default for Scope {
    fn default() -> Self {
        Self { flags: vec![], repeats: 1, statement_depth: 0, expression_depth: 0, method: 0, callee: None }
    }
}

impl Scope {
    fn inside(&self, hole: &Hole) -> Self {
        let flags = self.flags.iter().filter(|flag| !hole.cleared_flags.contains(flag)).chain(&hole.set_flags);
        Self { flags: flags.copied().collect(), repeats: self.repeats * hole.repeats, ..*self }
    }
}

struct Generator {
    seed: u64,
    random: fastrand::Rng,
    methods: Vec<Method>,
    /// Estimated for the method being generated.
    work: u32,
    names: u32,
}

impl Generator {
    fn expand(&mut self, rule: &'static str, scope: &Scope) -> Node {
        let Some(leaf) = grammar::leaf_of(rule) else { return self.expand_one_of(rule, rule, scope) };
        self.work += scope.repeats;
        let mut scope = Scope { callee: self.pick_callee(scope), ..scope.clone() };
        let (depth, odds) = match rule {
            "stmt" => (&mut scope.statement_depth, &STATEMENT_LEAF_ODDS[..]),
            _ => (&mut scope.expression_depth, &EXPRESSION_LEAF_ODDS[..]),
        };
        let is_leaf = odds.get(*depth).is_none_or(|&odds| self.random.u32(..100) < odds);
        *depth += 1;
        self.expand_one_of(if is_leaf { leaf } else { rule }, rule, &scope)
    }

    /// Expands a random production of `source`, and labels the result as a `rule`.
    fn expand_one_of(&mut self, source: &str, rule: &'static str, scope: &Scope) -> Node {
        let is_allowed = |it: &&Production| it.required_flags.iter().all(|flag| self.holds(flag, scope));
        let allowed: Vec<_> = grammar::productions(source).iter().filter(is_allowed).collect();
        let mut tickets = allowed.iter().flat_map(|&it| std::iter::repeat_n(it, it.weight as usize));
        let production = tickets.nth(self.random.u32(..allowed.iter().map(|it| it.weight).sum::<u32>()) as usize);
        self.instantiate(production.expect("the ticket is below the total weight"), rule, scope)
    }

    fn expand_each(&mut self, rule: &'static str) -> Vec<Node> {
        grammar::productions(rule).iter().map(|it| self.instantiate(it, rule, &Scope::default())).collect()
    }

    fn instantiate(&mut self, production: &Production, rule: &'static str, scope: &Scope) -> Node {
        let mut fresh = None;
        let parts = production.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Node::Text(text.to_string()),
            Piece::Hole(hole) if hole.rule == "fresh" => fresh.get_or_insert_with(|| self.fresh_name()).clone(),
            Piece::Hole(hole) if hole.is_list => Node::Lines(self.several(hole.rule, 1..=2, &scope.inside(hole))),
            Piece::Hole(hole) => self.fill(hole.rule, &scope.inside(hole)),
        });
        let simplest = grammar::leaf_of(rule).and_then(|leaf| match grammar::productions(leaf)[0].pieces[..] {
            [Piece::Text(text)] => Some(text),
            _ => None,
        });
        Node::Form { rule, simplest, parts: parts.collect() }
    }

    fn several(&mut self, rule: &'static str, count: std::ops::RangeInclusive<u32>, scope: &Scope) -> Vec<Node> {
        (0..self.random.u32(count)).map(|_| self.expand(rule, scope)).collect()
    }

    fn fresh_name(&mut self) -> Node {
        self.names += 1;
        Node::Text(format!("t{}", self.names))
    }

    fn holds(&self, flag: &str, scope: &Scope) -> bool {
        match flag {
            "callee" => scope.callee.is_some(),
            "int-callee" => scope.callee.is_some_and(|callee| self.methods[callee].returns_integer),
            "once" => scope.repeats == 1,
            _ => scope.flags.contains(&flag),
        }
    }

    fn pick_callee(&mut self, scope: &Scope) -> Option<usize> {
        self.random.choice(0..scope.method).filter(|&callee| self.methods[callee].work * scope.repeats <= CALL_BUDGET)
    }

    fn fill(&mut self, hole: &'static str, scope: &Scope) -> Node {
        let callee = || scope.callee.expect("a call is generated only where there is a callee");
        match hole {
            "module" => Node::Text(module_name(self.seed)),
            "fixtures" => Node::Lines(self.expand_each("fixture")),
            "members" => self.members(),
            "name" => Node::Text(self.methods[scope.method].name.clone()),
            "params" => self.expand_one_of(&format!("params.{}", self.methods[scope.method].signature), hole, scope),
            "body" => self.body(scope),
            "result" => self.expand(if self.methods[scope.method].returns_integer { "int" } else { "any" }, scope),
            "callee" => {
                self.work += self.methods[callee()].work * scope.repeats;
                Node::Text(self.methods[callee()].name.clone())
            }
            "args" => self.expand_one_of(&format!("args.{}", self.methods[callee()].signature), hole, scope),
            rule => self.expand(rule, scope),
        }
    }

    fn members(&mut self) -> Node {
        let mut members = self.expand_each("helper");
        let count = self.random.usize(2..=4);
        for index in 0..count {
            members.extend(self.define_method(index, index + 1 == count));
        }
        let outside = Scope::default();
        members.push(self.expand("first-input", &outside));
        members.extend(self.several("input", 1..=4, &outside));
        for _ in 0..self.random.u32(..=2) {
            let scope = Scope { method: self.random.usize(..count), ..Scope::default() };
            members.push(self.expand("change", &scope));
        }
        if redefines_core(self.seed) {
            members.extend(self.several("operator-change", 2..=4, &outside));
        }
        Node::Lines(members)
    }

    fn define_method(&mut self, index: usize, is_entry: bool) -> Vec<Node> {
        let name = if is_entry { "entry".into() } else { format!("m{index}") };
        let unusual = self.random.choice(grammar::names_after("params.")).filter(|_| self.random.u32(..4) > 0);
        let signature = unusual.filter(|_| !is_entry).unwrap_or("plain");
        self.methods.push(Method { name, signature, returns_integer: self.random.bool(), work: 0 });

        self.work = 0;
        let scope = Scope { method: index, ..Scope::default() };
        let mut nodes = vec![self.expand("definition", &scope)];
        self.methods[index].work = self.work;
        if !is_entry && self.random.u32(..4) == 0 {
            nodes.push(self.expand("indirection", &scope));
        }
        nodes
    }

    fn body(&mut self, scope: &Scope) -> Node {
        let mut scope = scope.clone();
        let parameters = words(&self.fill("params", &scope));
        scope.flags.extend(OPTIONAL_PARAMETERS.into_iter().filter(|&name| parameters.contains(name)));
        let method = &self.methods[scope.method];
        scope.flags.extend((method.signature == "plain").then_some("plain"));
        scope.flags.extend((method.name == "entry").then_some("entry"));

        let mut statements = self.several("stmt", 1..=3, &scope);
        // Each method calls the one before it, so that all of them get hot.
        if let Some(previous) = scope.method.checked_sub(1) {
            let link = self.expand("link", &Scope { callee: Some(previous), expression_depth: 1, ..scope.clone() });
            statements.insert(self.random.usize(..=statements.len()), link);
        }
        let result = self.fill("result", &scope);

        let mentioned: BTreeSet<_> = statements.iter().chain([&result]).flat_map(words).collect();
        let locals: Vec<_> = grammar::names_after("local.").into_iter().filter(|&it| mentioned.contains(it)).collect();
        let mut lines: Vec<_> = locals.iter().map(|name| self.initialize(name, &scope)).collect();
        lines.extend(statements);
        lines.extend(self.log_some(locals));
        sequence([Node::Lines(lines), Node::Text("\n".into()), result])
    }

    fn initialize(&mut self, local: &str, scope: &Scope) -> Node {
        sequence([Node::Text(format!("{local} = ")), self.expand_one_of(&format!("local.{local}"), "local", scope)])
    }

    /// Logging every local would make every object escape.
    fn log_some(&mut self, mut locals: Vec<&str>) -> Option<Node> {
        locals.push("v");
        locals.retain(|_| self.random.u32(..4) > 0);
        let arguments: Vec<_> = locals.iter().map(|name| Node::Text(format!("{name},"))).collect();
        let (open, close) = (Node::Text("$log.push(\n  ".into()), Node::Text("\n)".into()));
        (!arguments.is_empty()).then(|| sequence([open, Node::Lines(arguments), close]))
    }
}

fn sequence<const N: usize>(parts: [Node; N]) -> Node {
    Node::Form { rule: "sequence", simplest: None, parts: parts.into() }
}

/// The names in `node`, with their sigils.
fn words(node: &Node) -> BTreeSet<String> {
    let source = node.to_string();
    source.split(|it: char| !it.is_alphanumeric() && !"_@$".contains(it)).map(str::to_owned).collect()
}
