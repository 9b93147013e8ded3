//! Greedy reduction of a program tree, from the root down so that large parts go first.
//!
//! An edit can leave a program that does not parse or does something else; the caller's test rejects those.

use crate::tree::Node;
use std::time::Instant;

/// Returns the smallest variant of `tree` found for which `still_fails` holds, giving up at `deadline`.
pub fn shrink(tree: Node, deadline: Instant, still_fails: impl FnMut(&Node) -> bool) -> Node {
    let mut shrinker = Shrinker { size: tree.to_string().len(), tree, deadline, still_fails };
    loop {
        let size_before = shrinker.size;
        shrinker.reduce(&mut Vec::new());
        if shrinker.size == size_before {
            return shrinker.tree;
        }
    }
}

struct Shrinker<Test> {
    tree: Node,
    /// The length of the source. Each accepted edit lowers it, so shrinking ends.
    size: usize,
    deadline: Instant,
    still_fails: Test,
}

impl<Test: FnMut(&Node) -> bool> Shrinker<Test> {
    fn reduce(&mut self, path: &mut Vec<usize>) {
        self.remove_lines(path);
        while replacements(self.tree.descendant_mut(path)).into_iter().any(|node| self.try_replacing(path, node)) {}
        for index in 0..self.tree.descendant_mut(path).children().len() {
            path.push(index);
            self.reduce(path);
            path.pop();
        }
    }

    /// Tries ever shorter runs of lines, last first, since later lines depend on earlier ones.
    fn remove_lines(&mut self, path: &[usize]) {
        let Node::Lines(mut lines) = self.tree.descendant_mut(path).clone() else { return };
        let mut run = lines.len();
        while run > 0 {
            for start in (0..lines.len()).step_by(run).rev() {
                let kept = [&lines[..start], &lines[(start + run).min(lines.len())..]].concat();
                if self.try_replacing(path, Node::Lines(kept.clone())) {
                    lines = kept;
                }
            }
            run /= 2;
        }
    }

    fn try_replacing(&mut self, path: &[usize], replacement: Node) -> bool {
        if Instant::now() >= self.deadline {
            return false;
        }
        let original = std::mem::replace(self.tree.descendant_mut(path), replacement);
        let size = self.tree.to_string().len();
        let accepted = size < self.size && (self.still_fails)(&self.tree);
        if accepted {
            self.size = size;
        } else {
            *self.tree.descendant_mut(path) = original;
        }
        accepted
    }
}

/// The rule's simplest source, then the outermost expansions of the same rule inside `node`.
fn replacements(node: &Node) -> Vec<Node> {
    let Node::Form { rule, simplest: Some(simplest), parts } = node else { return Vec::new() };
    let mut found = vec![Node::Text(simplest.to_string())];
    collect_nested(parts, rule, &mut found);
    found
}

fn collect_nested(nodes: &[Node], wanted: &str, found: &mut Vec<Node>) {
    let is_wanted = |node: &Node| matches!(node, Node::Form { rule, .. } if *rule == wanted);
    for node in nodes {
        let is_wanted_list = matches!(node, Node::Lines(lines) if lines.len() > 1 && lines.iter().all(is_wanted));
        if is_wanted(node) || is_wanted_list {
            found.push(node.clone());
        } else {
            collect_nested(node.children(), wanted, found);
        }
    }
}
