//! Ruby source as a tree that records which parts can be dropped or simplified.

use std::fmt;

/// A piece of a program. `to_string` gives its source.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// Source that shrinking leaves alone.
    Text(String),
    /// Lines, any of which can be removed.
    Lines(Vec<Node>),
    /// An expansion of a grammar rule, which a nested expansion of the same rule can replace.
    Form {
        /// The rule's name.
        rule: &'static str,
        /// The smallest source that could stand here, if the rule has one.
        simplest: Option<&'static str>,
        /// The source, in order.
        parts: Vec<Node>,
    },
}

impl Node {
    pub(crate) fn children(&self) -> &[Node] {
        match self {
            Node::Text(_) => &[],
            Node::Lines(children) | Node::Form { parts: children, .. } => children,
        }
    }

    /// The node reached by taking the child with each index in turn.
    pub(crate) fn descendant_mut(&mut self, path: &[usize]) -> &mut Node {
        match (self, path) {
            (node, []) => node,
            (Node::Lines(children) | Node::Form { parts: children, .. }, [index, rest @ ..]) => {
                children[*index].descendant_mut(rest)
            }
            (Node::Text(_), _) => unreachable!("text has no children"),
        }
    }

    /// Further lines of a node line up with the line on which it starts.
    fn render(&self, output: &mut String, indent: usize) {
        let break_line = |output: &mut String| output.extend(std::iter::once('\n').chain((0..indent).map(|_| ' ')));
        match self {
            Node::Text(text) => text.split('\n').enumerate().for_each(|(index, line)| {
                if index > 0 {
                    break_line(output);
                }
                output.push_str(line);
            }),
            Node::Lines(lines) => lines.iter().enumerate().for_each(|(index, line)| {
                if index > 0 {
                    break_line(output);
                }
                line.render(output, indent);
            }),
            Node::Form { parts, .. } => parts.iter().for_each(|part| {
                let indent = if matches!(part, Node::Text(_)) { indent } else { indent_of_last_line(output) };
                part.render(output, indent);
            }),
        }
    }
}

fn indent_of_last_line(text: &str) -> usize {
    text[text.rfind('\n').map_or(0, |newline| newline + 1)..].bytes().take_while(|&byte| byte == b' ').count()
}

impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut source = String::new();
        self.render(&mut source, 0);
        formatter.write_str(&source)
    }
}
