//! Pairs of sources that are, and are not, equivalent.

mod data;
mod files;
mod fuzz;
mod go;
mod javascript;
mod python;
mod rust;

use swarm_syntax::equivalent;

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn compare(path: &str, old: &str, new: &str) -> bool {
    equivalent(path, old.as_bytes(), new.as_bytes())
}

/// Whether `source` has a canonical form at all.
fn parses(path: &str, source: &str) -> bool {
    compare(path, source, &format!("{source}\n"))
}

#[track_caller]
fn assert_same(path: &str, pairs: Pairs) {
    let wrong: Vec<_> = pairs.iter().filter(|(a, b)| a == b || !compare(path, a, b) || !compare(path, b, a)).collect();
    assert!(wrong.is_empty(), "should be equivalent: {wrong:#?}");
}

/// Both sides must parse, or the pair would pass without testing any rule.
#[track_caller]
fn assert_different(path: &str, pairs: Pairs) {
    let unparsed: Vec<_> = pairs.iter().flat_map(|(a, b)| [a, b]).filter(|source| !parses(path, source)).collect();
    let wrong: Vec<_> = pairs.iter().filter(|(a, b)| compare(path, a, b) || compare(path, b, a)).collect();
    assert!(unparsed.is_empty() && wrong.is_empty(), "should parse: {unparsed:#?}\nshould differ: {wrong:#?}");
}

/// Each of `comments` counts when it is put in place of the `@@` in `source`.
#[track_caller]
fn assert_comments_count(path: &str, source: &str, comments: &[&str]) {
    let without = source.replace("@@", "");
    let with: Vec<String> = comments.iter().map(|comment| source.replace("@@", comment)).collect();
    assert_different(path, &with.iter().map(|with| (with.as_str(), without.as_str())).collect::<Vec<_>>());
}

#[track_caller]
fn assert_compared_as_bytes(path: &str, sources: &[&str]) {
    for source in sources {
        assert!(compare(path, source, source) && !parses(path, source), "{path}: {source:.200}");
    }
}
