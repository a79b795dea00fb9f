//! Keeps deep nesting away from the parsers, which recurse.

/// Files with more brackets, blocks or collections inside one another are compared byte for byte.
pub const MAX_NESTING: usize = 100;

/// Likewise for more operators and `else` branches on the way to one token: each may be a level of the tree.
/// Node's stack holds some 500 levels of the costliest kinds.
const MAX_CHAIN: usize = 400;

/// Likewise for more nested brackets that follow an open `<` or a cast. TypeScript's parser tries each as a type and
/// then as an expression, which doubles its work at every level.
const MAX_GUESSES: usize = 10;

/// Runs `parse` on a stack that holds the deepest tree that either of `sources` could make.
///
/// [`Gauge`] sees tokens and not grammar, so a contrived file can be deeper than it looks. Only the pages in use are
/// ever backed by memory. WASM has a second stack, the engine's, which is smaller and throws when it is full.
///
/// `None` if a limit on memory leaves no room for such a stack.
pub fn with_stack_for<T>(sources: [&str; 2], parse: impl FnOnce() -> T) -> Option<T> {
    const BASE: usize = 32 << 20;
    const PER_BYTE: usize = if cfg!(debug_assertions) { 2048 } else { 512 };
    const PER_BRACKET: usize = 4096;
    let need = |source: &str| source.len() * PER_BYTE + source.matches(['(', '[', '{', '<']).count() * PER_BRACKET;
    let extra = if cfg!(target_pointer_width = "64") { need(sources[0]).max(need(sources[1])) } else { 0 };
    // Growing the stack panics where it fails, so ask for the room first.
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(2 * BASE + extra).ok()?;
    Some(stacker::grow(BASE + extra, parse))
}

/// The chains that are open within one pair of brackets.
#[derive(Default)]
struct Level {
    /// What the enclosing levels add up to.
    outer: usize,
    /// Operators since the last comma.
    operators: usize,
    /// Each `<` that may open type arguments, which a comma does not end.
    angles: usize,
    /// Nor does it end a closure's or a lambda's parameters.
    closures: usize,
    /// How many of the enclosing brackets a parser may have to read twice.
    guesses: usize,
    /// The `else` branches of the current `if`.
    branches: usize,
}

impl Level {
    fn chain(&self) -> usize {
        self.outer + self.operators + self.angles + self.closures + self.branches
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
            (self.level.operators, self.level.angles, self.level.closures) = (0, 0, 0);
        }
        match token {
            "(" | "[" | "{" => {
                self.level.operators += 1;
                let is_guess = self.level.angles > 0 || matches!(previous, "as" | "satisfies");
                let guesses = self.level.guesses + usize::from(is_guess);
                let inner = Level { outer: self.level.chain(), guesses, ..Level::default() };
                self.enclosing.push(std::mem::replace(&mut self.level, inner));
            }
            ")" | "]" | "}" => self.level = self.enclosing.pop().unwrap_or_default(),
            "," => self.level.operators = 0,
            "<" => self.level.angles += 1,
            "|" | "lambda" => self.level.closures += 1,
            ">" => {
                (self.level.angles, self.level.operators) =
                    (self.level.angles.saturating_sub(1), self.level.operators + 1)
            }
            "else" => (self.level.branches, self.level.operators) = (self.level.branches + 1, 0),
            "if" if previous != "else" && (follows_block || matches!(previous, ";" | "{")) => self.level.branches = 0,
            _ if is_word(token) && !is_word(previous) => {}
            _ => self.level.operators += 1,
        }
        (self.enclosing.len() <= MAX_NESTING && self.level.chain() <= MAX_CHAIN && self.level.guesses <= MAX_GUESSES)
            .then_some(())
    }
}

/// Whether `token` is a name, a keyword or a literal.
pub fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() || "_$\"'`".contains(c))
}
