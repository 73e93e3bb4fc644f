//! Turns the numbers of a graph into parameters.

use pixgraph::{Graph, ParamValue};

/// The same graph with a parameter for each number, list of numbers and matrix in its fields.
///
/// A parameter is named after its node and field, as in `n0_sigma_2`, where 2 only makes the name unique.
pub fn with_params(graph: &Graph) -> Graph {
    let mut new = Graph::new();
    graph
        .inputs()
        .for_each(|(name, input)| _ = new.input(name, input));
    for (name, node) in graph.nodes() {
        let text = node.to_string();
        let (mut rest, mut rewritten, mut field) = (&*text, String::new(), "");
        while !rest.is_empty() {
            let token = next_token(rest);
            rest = &rest[token.len()..];
            match token.parse::<ParamValue>() {
                Ok(value) => {
                    let param = format!("{name}_{field}_{}", new.param_values().len());
                    rewritten += &format!("\"${param}\"");
                    new.param(param, value);
                }
                Err(_) => rewritten += token,
            }
            if rest.starts_with(':') {
                field = token;
            }
        }
        new.node(
            name,
            rewritten
                .parse::<pixgraph::Node>()
                .expect("only values changed"),
        );
    }
    graph.outputs().for_each(|name| _ = new.output(name));
    new
}

/// A string, a word, a number, a whole list, or else one character.
fn next_token(text: &str) -> &str {
    let is_part_of_word = |letter: char| letter.is_alphanumeric() || "_.-".contains(letter);
    let mut depth = 0;
    let closes_list = |letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        depth == 0
    };
    let last = match text.as_bytes()[0] {
        b'"' => text[1..].find('"').map(|at| at + 1),
        b'[' => text.find(closes_list),
        _ => (text.find(|letter| !is_part_of_word(letter))).map(|at| at.saturating_sub(1)),
    };
    &text[..last.map_or(text.len(), |last| last + 1)]
}
