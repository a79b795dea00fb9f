//! The order of adjacent `use` declarations, and of the names in their braces, means nothing, and rustfmt changes it.

use ra_ap_parser::SyntaxKind::{ATTR, USE, USE_TREE, USE_TREE_LIST};

use super::tree::Node;
use crate::outline::Outline;

/// Replaces each run of `use` declarations among the children of `parent` by their sorted texts.
pub fn add_sorted(outline: &mut Outline, parent: &Node) {
    let source = outline.source;
    let is_import = |node: &Node| node.kind == USE;
    for run in parent.children.chunk_by(|a, b| is_import(a) && is_import(b)).filter(|run| is_import(&run[0])) {
        let mut imports: Vec<String> = run.iter().map(|import| sorted_text(source, import)).collect();
        imports.sort();
        outline.value(run[0].span.start..run[run.len() - 1].span.end, "imports", imports.join("\n"));
    }
}

fn sorted_text(source: &str, node: &Node) -> String {
    let texts = |nodes: &mut dyn Iterator<Item = &Node>| nodes.map(|it| sorted_text(source, it)).collect::<Vec<_>>();
    match node.kind {
        USE_TREE_LIST => {
            let mut names = texts(&mut node.children.iter().filter(|child| child.kind == USE_TREE));
            names.sort();
            match &names[..] {
                // `a::{self}` imports only the module, and `a::self` is an error.
                [only] if !only.starts_with("self") => only.clone(),
                _ => format!("{{{}}}", names.join(",")),
            }
        }
        ATTR => node.tokens().map(|token| token.text(source)).collect::<Vec<_>>().join(" "),
        _ if node.children.is_empty() => node.text(source).to_owned(),
        _ => texts(&mut node.children.iter()).join(" "),
    }
}
