//! JavaScript and TypeScript: the tree stands in for parentheses, commas and semicolons, and literals count by value.

mod jsdoc;
mod jsx;
mod prescan;

use std::collections::BTreeSet;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{AssignmentTarget, Expression, LogicalExpression, PropertyKey, StringLiteral};
use oxc_ast_visit::Visit;
use oxc_parser::config::TokensParserConfig;
use oxc_parser::{Kind, ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use crate::outline::{Form, Outline, Reach, Span};
use crate::{comments, number};

pub fn form(source: &str, dialect: SourceType) -> Option<Form<'_>> {
    // Flow gives `f<T>(x)` another meaning, and the separators end lines where the rest of this crate sees none.
    if source.contains("@flow") || source.contains(['\u{2028}', '\u{2029}']) {
        return None;
    }
    prescan::check_depth(source)?;
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: dialect.is_javascript(), ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, source, dialect).with_options(options).with_config(TokensParserConfig).parse();
    if parsed.panicked || !parsed.diagnostics.is_empty() {
        return None;
    }

    let mut tree = Tree { outline: Outline::new(source), casts: BTreeSet::new(), regrouped: BTreeSet::new() };
    let mut other_comments = Vec::new();
    let mut tags_end = None;
    for span in parsed.program.comments.iter().map(|comment| span_of(&comment.span)) {
        let comment = &source[span.clone()];
        if !comment.starts_with('/') {
            // `<!--` opens a comment in a script and is code in a module.
            return None;
        }
        if comment.contains("@type") || comment.contains("@satisfies") {
            tree.casts.insert(source.len() - source[span.end..].trim_start().len());
        }
        match jsdoc::tags_that_count(comment) {
            // TypeScript reads the last JSDoc before a node, so one that is only prose can hide another.
            Some(tags)
                if tags.is_empty() && !tags_end.is_some_and(|end| source[end..span.start].trim_start().is_empty()) => {}
            Some(tags) => {
                tags_end = Some(span.end);
                tree.outline.comment(span, tags, Reach::Place);
            }
            None => other_comments.push(span),
        }
    }
    tree.visit_program(&parsed.program);

    let mut outline = tree.outline;
    for token in &parsed.tokens {
        if !matches!(token.kind(), Kind::LParen | Kind::RParen | Kind::Comma | Kind::Semicolon | Kind::Eof) {
            outline.token(span_of(&token.span()));
        }
    }
    comments::add_directives(&mut outline, other_comments);
    Some(outline.finish())
}

fn span_of(node: &impl GetSpan) -> Span {
    node.span().start as usize..node.span().end as usize
}

struct Tree<'s> {
    outline: Outline<'s>,
    /// Where parentheses would make a cast of the JSDoc type before them.
    casts: BTreeSet<usize>,
    /// The operands of `&&`, `||` and `??` that repeat the operator, whose grouping makes no difference.
    regrouped: BTreeSet<(u32, u32)>,
}

impl<'a> Visit<'a> for Tree<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let span = span_of(&node);
        if self.is_significant(node) {
            self.outline.node(span.clone(), node.ty() as u16);
        }
        let source = self.outline.source;
        match node {
            AstKind::StringLiteral(literal) => self.add_string(literal),
            // `"use\x20strict"` is no directive, so escapes stay.
            AstKind::Directive(directive) => {
                self.outline.value(span_of(&directive.expression), "directive", directive.directive.as_str());
            }
            AstKind::NumericLiteral(_) | AstKind::BigIntLiteral(_) => {
                let spelling = number::spelling(&source[span.clone()]);
                self.outline.value(span, "number", spelling.trim_end_matches('.').replace(".e", "e"));
            }
            AstKind::ObjectProperty(property) if !property.computed && !property.shorthand => {
                self.add_key(&property.key)
            }
            AstKind::BindingProperty(property) if !property.computed && !property.shorthand => {
                self.add_key(&property.key)
            }
            AstKind::MethodDefinition(method) if !method.computed => self.add_key(&method.key),
            AstKind::TSPropertySignature(property) if !property.computed => self.add_key(&property.key),
            AstKind::ForStatement(header) => {
                let clauses = [header.init.is_some(), header.test.is_some(), header.update.is_some()];
                self.outline.fact(span.start, "clauses", format!("{clauses:?}"));
            }
            // `(f) = () => {}` leaves the function without a name.
            AstKind::AssignmentExpression(assignment)
                if matches!(assignment.left, AssignmentTarget::AssignmentTargetIdentifier(_))
                    && assignment.left.span().start != assignment.span.start =>
            {
                self.outline.fact(span.start, "parenthesised target", "");
            }
            AstKind::LogicalExpression(expression) => self.regroup(expression),
            // A union or an intersection may begin with its operator.
            AstKind::TSUnionType(union) => self.erase_lead(span, union.types.first()),
            AstKind::TSIntersectionType(intersection) => self.erase_lead(span, intersection.types.first()),
            AstKind::JSXElement(element) => jsx::add_text(&mut self.outline, &element.children),
            AstKind::JSXFragment(fragment) => jsx::add_text(&mut self.outline, &fragment.children),
            _ => {}
        }
    }
}

impl Tree<'_> {
    fn is_significant(&self, node: AstKind) -> bool {
        match node {
            AstKind::Program(_) | AstKind::EmptyStatement(_) | AstKind::TSParenthesizedType(_) => false,
            AstKind::ParenthesizedExpression(group) => self.casts.contains(&span_of(group).start),
            AstKind::LogicalExpression(chain) => !self.regrouped.contains(&(chain.span.start, chain.span.end)),
            AstKind::TSUnionType(union) => union.types.len() > 1,
            AstKind::TSIntersectionType(intersection) => intersection.types.len() > 1,
            // Its tokens say it all, and its span lies inside one of them.
            AstKind::TemplateElement(_) => false,
            _ => true,
        }
    }

    fn add_string(&mut self, literal: &StringLiteral) {
        // Lone surrogates are encoded in the value, and left as they are written here.
        if !literal.lone_surrogates {
            self.outline.value(span_of(literal), "string", literal.value.as_str());
        }
    }

    /// Quotes around a property's name make no difference.
    fn add_key(&mut self, key: &PropertyKey) {
        match key {
            PropertyKey::StaticIdentifier(name) => self.outline.value(span_of(key), "key", name.name.as_str()),
            PropertyKey::StringLiteral(name) if !name.lone_surrogates => {
                self.outline.value(span_of(key), "key", name.value.as_str());
            }
            _ => {}
        }
    }

    fn regroup(&mut self, chain: &LogicalExpression) {
        for operand in [&chain.left, &chain.right] {
            if let Expression::LogicalExpression(inner) = operand.without_parentheses()
                && inner.operator == chain.operator
            {
                self.regrouped.insert((inner.span.start, inner.span.end));
            }
        }
    }

    fn erase_lead(&mut self, whole: Span, first: Option<&impl GetSpan>) {
        self.outline.erase(whole.start..first.map_or(whole.start, |first| span_of(first).start));
    }
}
