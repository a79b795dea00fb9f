//! Keeps deep nesting away from the parsers, which recurse.

/// Files with more brackets, blocks or collections inside one another are compared byte for byte.
pub const MAX_NESTING: usize = 100;

/// Likewise for more operators and `else` branches on the way to one token: each may be a level of the tree.
const MAX_CHAIN: usize = 1000;

/// Runs `parse` on a stack that holds the deepest tree that a source of `bytes` could make.
///
/// [`Gauge`] sees tokens and not grammar, so a contrived file can be deeper than it looks. Only the pages in use are
/// ever backed by memory. WASM has a second stack, the engine's, which is smaller and throws when it is full.
pub fn with_stack_for<T>(bytes: usize, parse: impl FnOnce() -> T) -> T {
    const BASE: usize = 32 << 20;
    const PER_BYTE: usize = if cfg!(target_pointer_width = "64") { 2048 } else { 0 };
    stacker::grow(BASE + bytes * PER_BYTE, parse)
}

/// The chains that are open within one pair of brackets.
#[derive(Default)]
struct Level {
    /// What the enclosing levels add up to.
    outer: usize,
    /// Operators since the last comma.
    operators: usize,
    /// Constructs that a comma does not end: type arguments, and the parameters of closures and lambdas.
    lists: usize,
    /// The `else` branches of the current `if`.
    branches: usize,
}

impl Level {
    fn chain(&self) -> usize {
        self.outer + self.operators + self.lists + self.branches
    }
}

/// Estimates from a file's tokens, without recursion, how deep its tree will be.
#[derive(Default)]
pub struct Gauge<'s> {
    level: Level,
    enclosing: Vec<Level>,
    previous: &'s str,
}

impl<'s> Gauge<'s> {
    /// Takes the next token, and returns `None` once a limit is passed.
    pub fn feed(&mut self, token: &'s str) -> Option<()> {
        let previous = std::mem::replace(&mut self.previous, token);
        let follows_block = previous == "}" && (token == "#" || is_word(token)) && !matches!(token, "else" | "as");
        if follows_block || matches!(token, ";" | "case") {
            (self.level.operators, self.level.lists) = (0, 0);
        }
        match token {
            "(" | "[" | "{" => {
                self.level.operators += 1;
                let inner = Level { outer: self.level.chain(), ..Level::default() };
                self.enclosing.push(std::mem::replace(&mut self.level, inner));
            }
            ")" | "]" | "}" => self.level = self.enclosing.pop().unwrap_or_default(),
            "," => self.level.operators = 0,
            "<" | "|" | "lambda" => self.level.lists += 1,
            ">" if self.level.lists > 0 => self.level.lists -= 1,
            "else" => (self.level.branches, self.level.operators) = (self.level.branches + 1, 0),
            "if" if previous != "else" && (follows_block || matches!(previous, ";" | "{")) => self.level.branches = 0,
            _ if is_word(token) && !is_word(previous) => {}
            _ => self.level.operators += 1,
        }
        (self.enclosing.len() <= MAX_NESTING && self.level.chain() <= MAX_CHAIN).then_some(())
    }
}

/// Whether `token` is a name, a keyword or a literal.
pub fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() || "_$\"'`".contains(c))
}
