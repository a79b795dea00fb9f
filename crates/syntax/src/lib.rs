//! Decides whether two versions of a file differ in nothing but formatting and comments.
//!
//! A wrong "equivalent" lets unreviewed code merge, so every token counts unless a language's module says why it does
//! not, and whatever cannot be parsed is compared byte for byte. `docs/materiality.md` lists the rules.

mod comments;
mod depth;
mod go;
mod javascript;
mod json;
mod markdown;
mod number;
mod outline;
mod python;
mod rust;
mod toml;
mod yaml;

use oxc_span::SourceType;

pub use crate::markdown::unquoted_html;
use crate::outline::Form;

/// Files larger than this many bytes are compared byte for byte.
pub const MAX_BYTES: usize = 1 << 20;

/// Tests read the files in these directories as data, where layout and comments may be the very thing under test.
const FIXTURE_DIRECTORIES: [&str; 5] = ["testdata", "fixtures", "__fixtures__", "snapshots", "__snapshots__"];

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Whether `old` and `new`, two versions of the file at `path`, mean the same: they are equal, or both parse, within
/// the limits of size and depth, to one canonical form. In doubt, they do not.
pub fn equivalent(path: &str, old: &[u8], new: &[u8]) -> bool {
    if old == new {
        return true;
    }
    let Some(language) = Language::of(path) else { return false };
    let (Some(old), Some(new)) = (Text::decode(old, language), Text::decode(new, language)) else { return false };
    old.header == new.header
        && depth::with_stack_for([&old.body, &new.body], || {
            language.form(&old.body).is_some_and(|form| Some(form) == language.form(&new.body))
        }) == Some(true)
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Go,
    JavaScript(SourceType),
    Json,
    Python,
    Rust,
    Toml,
    Yaml,
}

impl Language {
    fn of(path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        if path.split('/').any(|directory| FIXTURE_DIRECTORIES.contains(&directory)) {
            return None;
        }
        Some(match path.rsplit_once('.')?.1 {
            "go" => Self::Go,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript(SourceType::from_path(&path).ok()?.with_jsx(true)),
            "ts" | "tsx" | "mts" | "cts" => Self::JavaScript(SourceType::from_path(&path).ok()?),
            "json" => Self::Json,
            "py" | "pyi" | "pyw" => Self::Python,
            "rs" => Self::Rust,
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            _ => return None,
        })
    }

    /// The canonical form, or `None` if `source` does not parse or is nested too deeply.
    fn form(self, source: &str) -> Option<Form<'_>> {
        match self {
            Self::Go => go::form(source),
            Self::JavaScript(dialect) => javascript::form(source, dialect),
            Self::Json => json::form(source),
            Self::Python => python::form(source),
            Self::Rust => rust::form(source),
            Self::Toml => toml::form(source),
            Self::Yaml => yaml::form(source),
        }
    }
}

/// A file as its parser reads it.
struct Text<'a> {
    /// Leading bytes that must match exactly.
    header: &'a str,
    body: String,
}

impl<'a> Text<'a> {
    fn decode(bytes: &'a [u8], language: Language) -> Option<Self> {
        if bytes.len() > MAX_BYTES {
            return None;
        }
        let text = str::from_utf8(bytes).ok()?;
        let (mark, body) =
            text.split_at(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 });
        let header = if body.starts_with("#!") && !body.starts_with("#![") {
            // The kernel reads a shebang, and forgives neither a mark before it nor a carriage return after it.
            text.split('\n').next()?
        } else if matches!(language, Language::Json | Language::Toml) {
            // Common readers of these formats reject a mark.
            mark
        } else {
            ""
        };
        let with_line_feeds = body.replace("\r\n", "\n");
        // Tools disagree about whether these end a line or the file, and so about where a comment ends.
        if with_line_feeds.contains(['\r', '\0']) {
            return None;
        }
        // Only TOML lets a carriage return reach a string's value.
        Some(Self { header, body: if language == Language::Toml { body.to_owned() } else { with_line_feeds } })
    }
}
