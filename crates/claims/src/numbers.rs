//! Reserved numbers, such as those of decision records.

/// The number in a name like `0012`, `0012-title.md` or `ADR-12.md`.
fn in_name(name: &str) -> Option<u32> {
    let rest = name.trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_start_matches(['-', '_', ' ']);
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The number above all those in `names`. A gap is never filled: its number may be in use somewhere.
pub fn next<'a>(names: impl IntoIterator<Item = &'a str>) -> u64 {
    names.into_iter().filter_map(in_name).max().map_or(1, |highest| u64::from(highest) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_above_every_numbered_name() {
        assert_eq!(next(["README.md", "0003-use-http2.md", "ADR-0012.md", "0007", "use-utf-99.md"]), 13);
        assert_eq!(next([]), 1);
    }
}
