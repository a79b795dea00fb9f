//! A docstring is prose, apart from its doctests, unless the program may read it.

use std::collections::BTreeSet;

use ruff_python_ast::{AnyNodeRef, Decorator, Expr, Stmt};

use super::span_of;
use crate::comments;
use crate::outline::Outline;

/// A file that holds one of these words may read any of its docstrings: as help text, a schema or a grammar.
const READERS: [&str; 8] =
    ["__doc__", "getdoc", "docopt", "pydantic", "BaseModel", "import ply", "from ply", "cmd.Cmd"];

/// Decorators known to leave a docstring alone. Others turn it into a command's help, an API's description or a prompt.
const INERT_DECORATORS: &[&str] = &[
    "abstractmethod",
    "asynccontextmanager",
    "cache",
    "cached_property",
    "classmethod",
    "contextmanager",
    "dataclass",
    "deleter",
    "final",
    "fixture",
    "lru_cache",
    "overload",
    "override",
    "parametrize",
    "patch",
    "property",
    "setter",
    "skip",
    "skipif",
    "staticmethod",
    "total_ordering",
    "wraps",
];

/// Other ways than `>>>` to write an example that a test runner executes.
const EXAMPLE_MARKS: [&str; 4] = ["```", ".. testcode", ".. testsetup", ".. doctest"];

pub struct Docstrings {
    all_are_read: bool,
    starts: BTreeSet<usize>,
}

impl Docstrings {
    pub fn new(source: &str) -> Self {
        Self { all_are_read: READERS.iter().any(|reader| source.contains(reader)), starts: BTreeSet::new() }
    }

    /// Whether the statement at `start` is a docstring, which [`Self::add`] has dealt with.
    pub fn is_at(&self, start: usize) -> bool {
        self.starts.contains(&start)
    }

    /// Adds what counts of the docstring of `owner`, if it has one.
    pub fn add(&mut self, outline: &mut Outline, owner: AnyNodeRef) {
        let (body, decorators): (&[Stmt], &[Decorator]) = match owner {
            AnyNodeRef::ModModule(module) => (&module.body, &[]),
            AnyNodeRef::StmtClassDef(class) => (&class.body, &class.decorator_list),
            AnyNodeRef::StmtFunctionDef(function) => (&function.body, &function.decorator_list),
            _ => return,
        };
        let Some(Stmt::Expr(statement)) = body.first() else { return };
        let Expr::StringLiteral(literal) = &*statement.value else { return };
        let (span, text) = (span_of(statement), literal.value.to_str());
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return;
        }
        self.starts.insert(span.start);
        let is_read = self.all_are_read
            || !decorators.iter().all(|decorator| is_inert(&decorator.expression))
            || EXAMPLE_MARKS.iter().any(|mark| text.contains(mark))
            || comments::names_a_tool(text);
        if is_read {
            outline.value(span, "docstring", without_indentation(text));
        } else if text.contains(">>>") {
            outline.value(span, "doctests", doctests(text));
        } else {
            outline.erase(span);
        }
    }
}

fn is_inert(decorator: &Expr) -> bool {
    match decorator {
        Expr::Call(call) => is_inert(&call.func),
        Expr::Attribute(attribute) => INERT_DECORATORS.contains(&attribute.attr.as_str()),
        Expr::Name(name) => INERT_DECORATORS.contains(&name.id.as_str()),
        _ => false,
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The text as `inspect.cleandoc` gives it, without trailing spaces unless a doctest may expect them.
fn without_indentation(text: &str) -> String {
    let margin = text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    let lines: Vec<&str> = text.lines().map(|line| line[margin.min(indentation(line))..].trim_end()).collect();
    format!("{}\n{}", lines.join("\n").trim(), doctests(text))
}

/// Each example, from its `>>>` to the blank line that ends its output, relative to its own indentation.
fn doctests(text: &str) -> String {
    let mut examples = String::new();
    let mut margin = None;
    for line in text.split('\n') {
        if line.trim_start().starts_with(">>>") {
            margin = Some(indentation(line));
        } else if line.trim_matches([' ', '\t']).is_empty() {
            margin = None;
        }
        if let Some(margin) = margin {
            let offset = indentation(line) as isize - margin as isize;
            examples += &format!("{offset} {}\n", line.trim_start_matches(' '));
        }
    }
    examples
}
