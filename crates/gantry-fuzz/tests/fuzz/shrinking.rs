use gantry_fuzz::{Node, generate, shrink};
use std::time::{Duration, Instant};

fn shrunk(tree: Node, still_fails: impl Fn(&str) -> bool) -> String {
    shrink(tree, Instant::now() + Duration::from_secs(60), |candidate| still_fails(&candidate.to_string())).to_string()
}

fn text(source: impl ToString) -> Node {
    Node::Text(source.to_string())
}

fn operation(left: Node, operator: &str, right: Node) -> Node {
    Node::Form { rule: "int", simplest: Some("1"), parts: vec![text("("), left, text(operator), right, text(")")] }
}

#[test]
fn keeps_only_the_lines_that_are_needed_together() {
    let lines = Node::Lines((100..200).map(text).collect());
    assert_eq!(shrunk(lines, |source| source.contains("117") && source.contains("183")), "117\n183");
}

#[test]
fn lifts_the_guilty_expression_out_and_simplifies_its_operands() {
    let division = operation(operation(text("a"), " * ", text("b")), " / ", text("c"));
    let tree = operation(operation(text("d"), " - ", division), " + ", text("e"));
    assert_eq!(shrunk(tree, |source| source.contains('/')), "(1 / c)");
}

#[test]
fn reduces_generated_programs_to_a_few_lines() {
    let programs: Vec<_> = (0..100).map(generate).filter(|program| program.to_string().contains("retry")).collect();
    assert!(!programs.is_empty());
    for program in programs {
        let source = shrunk(program, |source| source.contains("retry"));
        assert!(source.contains("retry") && source.lines().count() <= 25, "{source}");
    }
}

#[test]
fn tries_nothing_after_the_deadline() {
    assert_eq!(shrink(generate(1), Instant::now(), |_| unreachable!()), generate(1));
}
