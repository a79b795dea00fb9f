//! Rust: the tree stands in for commas, and what rustfmt adds or removes as lines wrap does not count. The input of a
//! macro counts token by token, unless it is one of the standard library's that take expressions.

mod docs;
mod imports;
mod tree;

use ra_ap_parser::SyntaxKind::*;

use self::tree::Node;
use crate::outline::{Form, Outline, Span};

/// Standard macros whose arguments are expressions, with an optional trailing comma.
const EXPRESSION_MACROS: &[&str] = &[
    "assert",
    "assert_eq",
    "assert_ne",
    "concat",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "format",
    "format_args",
    "matches",
    "panic",
    "print",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

/// Built-in attributes whose lists may end in a comma.
const LIST_ATTRIBUTES: [&str; 9] =
    ["allow", "cfg", "cfg_attr", "deny", "derive", "expect", "feature", "forbid", "warn"];

/// Pairs of characters that a macro sees as one operator only when nothing comes between them.
const OPERATORS: [&str; 22] = [
    "!=", "%=", "&&", "&=", "*=", "+=", "-=", "->", "..", ".=", "/=", "::", "<-", "<<", "<=", "==", "=>", ">=", ">>",
    "^=", "|=", "||",
];

pub fn form(source: &str) -> Option<Form<'_>> {
    let file = tree::parse_file(source)?;
    let definitions = source.split("macro_rules!").skip(1);
    let defined: Vec<_> =
        definitions.filter_map(|rest| rest.trim_start().split([' ', '\n', '{', '(', '[']).next()).collect();
    let is_standard = |name: &&str| !defined.contains(name);
    let mut walk = Walk {
        outline: Outline::new(source),
        expression_macros: EXPRESSION_MACROS.iter().copied().filter(is_standard).collect(),
        read_by_macros: Vec::new(),
    };
    walk.children(&file.root);
    docs::add_comments(&mut walk.outline, file.comments, walk.read_by_macros);
    Some(walk.outline.finish())
}

struct Walk<'s> {
    outline: Outline<'s>,
    expression_macros: Vec<&'static str>,
    /// Where a macro sees the doc comments.
    read_by_macros: Vec<Span>,
}

impl Walk<'_> {
    fn node(&mut self, node: &Node) {
        match node.kind {
            COMMA => {}
            _ if node.children.is_empty() => self.outline.token(node.span.clone()),
            TOKEN_TREE => self.macro_input(node, false),
            // Statements and tail expressions differ by their semicolon.
            EXPR_STMT => self.children(node),
            kind => {
                self.outline.node(node.span.clone(), kind as u16);
                self.children(node);
            }
        }
    }

    fn children(&mut self, parent: &Node) {
        let source = self.outline.source;
        imports::add_sorted(&mut self.outline, parent);
        let mut previous_end = parent.span.start;
        for (index, child) in parent.children.iter().enumerate() {
            if docs::are_read(source, child) {
                self.read_by_macros.push(if index == 0 { 0 } else { previous_end }..child.span.end);
            }
            previous_end = child.span.end;
            let follows = |kind| index > 0 && parent.children[index - 1].kind == kind;
            match (parent.kind, child.kind) {
                // With a return type, a closure needs its braces.
                (CLOSURE_EXPR, BLOCK_EXPR) if follows(PARAM_LIST) => self.node(without_braces(child)),
                (MATCH_ARM, BLOCK_EXPR) if follows(FAT_ARROW) => self.node(without_braces(child)),
                (STMT_LIST, EXPR_STMT) if index + 2 == parent.children.len() => {
                    self.node(without_idle_semicolon(child))
                }
                (MACRO_CALL, TOKEN_TREE) => self.macro_arguments(parent, child),
                (MACRO_RULES, TOKEN_TREE) => self.macro_rules(child),
                (TOKEN_TREE_META, TOKEN_TREE) => {
                    self.macro_input(child, LIST_ATTRIBUTES.contains(&parent.children[0].text(source)));
                }
                _ => self.node(child),
            }
        }
    }

    fn macro_arguments(&mut self, call: &Node, arguments: &Node) {
        let source = self.outline.source;
        let name = call.child(PATH).map_or("", |path| path.text(source));
        let name = name.strip_prefix("std::").or(name.strip_prefix("core::")).unwrap_or(name);
        let is_known = self.expression_macros.contains(&name);
        match is_known.then(|| tree::parse_group(source, &arguments.span, ['[', ']'])).flatten() {
            Some(array) => self.children(&array),
            None => self.macro_input(arguments, is_known),
        }
    }

    /// What a rule expands to is code, so where it parses as a block it counts as one. Its pattern counts token by token.
    fn macro_rules(&mut self, rules: &Node) {
        let source = self.outline.source;
        self.read_by_macros.push(rules.span.clone());
        for (index, child) in rules.children.iter().enumerate() {
            let is_expansion =
                child.kind == TOKEN_TREE && index > 0 && rules.children[index - 1].text(source).ends_with('>');
            match is_expansion.then(|| tree::parse_group(source, &child.span, ['{', '}'])).flatten() {
                Some(block) => self.node(&block),
                None => self.node(child),
            }
        }
    }

    fn macro_input(&mut self, input: &Node, commas_may_trail: bool) {
        let source = self.outline.source;
        self.read_by_macros.push(input.span.clone());
        // It turns its input into a string, spaces and all.
        if source[..input.span.start].trim_end().ends_with("stringify!") {
            return self.outline.token(input.span.clone());
        }
        for (index, child) in input.children.iter().enumerate() {
            let next = input.children.get(index + 1);
            if child.kind == TOKEN_TREE {
                self.macro_input(child, commas_may_trail && is_argument_list(input, index));
            } else if !(commas_may_trail && child.kind == COMMA && index + 2 == input.children.len()) {
                self.outline.token(child.span.clone());
            }
            let pair = next.and_then(|next| source.get(child.span.end - 1..=next.span.start));
            if pair.is_some_and(|pair| OPERATORS.contains(&pair)) {
                self.outline.fact(child.span.end, "joined", "");
            }
        }
    }
}

/// Whether the group at `index` follows a name, as in `any(a, b)`, and so is no tuple and no other macro's input.
fn is_argument_list(input: &Node, index: usize) -> bool {
    index > 0 && input.children[index - 1].kind == IDENT
}

/// The only expression of a plain block, or else `body` itself.
fn without_braces(body: &Node) -> &Node {
    if let (BLOCK_EXPR, [statements]) = (body.kind, &body.children[..])
        && let [_, only, _] = &statements.children[..]
        && let expression = without_idle_semicolon(only)
        && is_expression(expression)
    {
        return without_braces(expression);
    }
    body
}

fn is_expression(node: &Node) -> bool {
    node.kind == LITERAL || format!("{:?}", node.kind).ends_with("_EXPR")
}

/// At the end of a block, the semicolon after a jump changes nothing.
fn without_idle_semicolon(statement: &Node) -> &Node {
    match (statement.kind, statement.children.first()) {
        (EXPR_STMT, Some(jump)) if matches!(jump.kind, RETURN_EXPR | BREAK_EXPR | CONTINUE_EXPR) => jump,
        _ => statement,
    }
}
