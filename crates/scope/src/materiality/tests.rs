use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Stands in for the parsers: in a `.rs` file, a line that starts with `//` is a comment.
fn same_code(path: &str, old: &[u8], new: &[u8]) -> bool {
    let code = |text: &[u8]| -> Vec<String> {
        String::from_utf8_lossy(text).lines().filter(|line| !line.starts_with("//")).map(String::from).collect()
    };
    path.ends_with(".rs") && code(old) == code(new)
}

/// Old base, old head, new base, new head. A path that ends in `*` is executable, in `@` a link, in `^` a submodule.
fn push_of(commits: [Files; 4]) -> (Push, Blobs) {
    let mut contents: Vec<&str> = Vec::new();
    let mut blobs = Blobs::new();
    let [old_base, old_head, new_base, new_head] = commits.map(|files| {
        let mut tree = Tree::new();
        for (path, text) in files {
            contents.push(text);
            let id: Sha = format!("{:040}", contents.iter().position(|known| known == text).unwrap()).parse().unwrap();
            blobs.insert(id.clone(), text.as_bytes().to_vec());
            let mode = match path.chars().last() {
                Some('*') => 0o100_755,
                Some('@') => 0o120_000,
                Some('^') => 0o160_000,
                _ => 0o100_644,
            };
            tree.insert(path.trim_end_matches(['*', '@', '^']).into(), Entry { mode, id });
        }
        tree
    });
    let trees = Corners { old_base, old_head, new_base, new_head };
    let push = Push::new(&trees, &[("adr".into(), "docs/adr".into())].into());
    let needed = push.blobs_needed();
    blobs.retain(|id, _| needed.contains(id));
    (push, blobs)
}

fn material(commits: [Files; 4]) -> Vec<String> {
    let (push, blobs) = push_of(commits);
    let files = push.material_files(&blobs, &same_code);
    assert!(push.surely_material().iter().all(|path| files.contains(path)));
    files
}

fn file_is_material(path: &str, texts: [&str; 4]) -> bool {
    let commits = texts.map(|text| [(path, text)]);
    !material(commits.each_ref().map(|files| &files[..])).is_empty()
}

const BASE: &str = "a\nb\nc\nd\ne\n";
const OURS: &str = "A\nb\nc\nd\ne\n";
const THEIRS: &str = "a\nb\nc\nd\nE\n";
const BOTH: &str = "A\nb\nc\nd\nE\n";

#[test]
fn a_rebase_past_other_files_reads_no_contents() {
    let (push, blobs) = push_of([&[], &[("a", "1")], &[("b", "2")], &[("a", "1"), ("b", "2")]]);
    assert!(blobs.is_empty() && push.material_files(&blobs, &same_code).is_empty());
}

#[test]
fn a_rebase_within_a_file_must_give_the_merge() {
    assert!(!file_is_material("x", [BASE, OURS, THEIRS, BOTH]));
    assert!(!file_is_material("x.rs", [BASE, OURS, THEIRS, &format!("// why\n{BOTH}")]));
    assert!(file_is_material("x", [BASE, OURS, THEIRS, OURS]), "it undoes the base's change");
    assert!(file_is_material("x", [BASE, OURS, THEIRS, THEIRS]), "it drops its own change");
    assert!(file_is_material("x", [BASE, OURS, "Z\nb\nc\nd\ne\n", OURS]), "it resolves a conflict");
}

#[test]
fn binaries_are_never_merged() {
    let texts = [BASE, OURS, THEIRS, BOTH].map(|text| text.replace('c', "\0"));
    assert!(file_is_material("x", texts.each_ref().map(String::as_str)));
}

#[test]
fn contents_that_could_not_be_read_are_material() {
    let (push, blobs) = push_of([&[("x", BASE)], &[("x", OURS)], &[("x", THEIRS)], &[("x", BOTH)]]);
    for missing in blobs.keys() {
        let mut rest = blobs.clone();
        rest.remove(missing);
        assert_eq!(push.material_files(&rest, &|_, _, _| true), ["x"]);
    }
}

#[test]
fn modes_links_and_submodules_count() {
    assert_eq!(material([&[], &[("x.rs", "a")], &[], &[("x.rs*", "a")]]), ["x.rs"]);
    assert_eq!(material([&[], &[("x.rs", "a")], &[], &[("x.rs@", "a")]]), ["x.rs"]);
    assert_eq!(material([&[], &[("x.rs@", "//a")], &[], &[("x.rs@", "//b")]]), ["x.rs"]);
    assert_eq!(material([&[], &[("x.rs^", "//a")], &[], &[("x.rs^", "//b")]]), ["x.rs"]);
    assert!(material([&[("x", BASE)], &[("x", OURS)], &[("x*", BASE)], &[("x*", OURS)]]).is_empty());
}

#[test]
fn adding_deleting_and_moving_files_count() {
    assert_eq!(material([&[], &[], &[], &[("x.rs", "// only a comment")]]), ["x.rs"]);
    assert_eq!(material([&[], &[("x.rs", "")], &[], &[]]), ["x.rs"]);
    assert_eq!(material([&[], &[("x", "a")], &[], &[("y", "a")]]), ["x", "y"]);
    assert_eq!(material([&[("x", BASE)], &[], &[("x", THEIRS)], &[]]), ["x"], "it deletes what nobody saw");
    assert_eq!(material([&[("x", BASE)], &[], &[("y", BASE)], &[("y", BASE)]]), ["x"], "its deletion is lost");
    assert_eq!(material([&[], &[("x", "a")], &[("x", "b")], &[("x", "a")]]), ["x"], "both added it");
}

#[test]
fn a_rename_on_either_side_is_followed() {
    assert!(material([&[("x", BASE)], &[("y", OURS)], &[("x", THEIRS)], &[("y", BOTH)]]).is_empty());
    assert!(material([&[("x", BASE)], &[("x", OURS)], &[("y", THEIRS)], &[("y", BOTH)]]).is_empty());
    assert!(material([&[("x", BASE)], &[("x", OURS)], &[("y", BASE)], &[("y", OURS)]]).is_empty());
    assert_eq!(material([&[("x", BASE)], &[("x", OURS)], &[("y", THEIRS)], &[("y", OURS)]]), ["y"]);
    assert_eq!(material([&[("x", BASE)], &[("x", OURS)], &[("y", "z\n")], &[("y", OURS)]]), ["x", "y"]);
}

#[test]
fn renumbering_a_new_record_changes_only_its_mentions() {
    let is_material = |old: &str, new: &str| {
        !material([&[], &[("docs/adr/0007-refs.md", old)], &[], &[("docs/adr/0012-refs.md", new)]]).is_empty()
    };
    for text in ["no number", "# 7. Refs\r\n", "# 0007 Refs", "---\n---\n# ADR-0007: Refs\nSee adr 7 in 2027."] {
        assert!(!is_material(text, &text.replace("0007", "0012").replace(" 7", " 12")), "{text}");
    }
    for text in ["# Refs\nRetry 7 times.", "# 7 retries", "# 7.5 seconds", "# Refs\numask 0007", "# Refs\n7. Stop"] {
        assert!(is_material(text, &text.replace("0007", "0012").replace('7', "12")), "{text}");
    }
    assert!(is_material("# 7. Use refs", "# 12. Use tags"));
    assert!(is_material("# 7. Refs", "# 13. Refs"));
}

#[test]
fn only_the_pull_requests_own_links_follow_a_renumbering() {
    let index = |base: &str, old: &str, new: &str| {
        let (was, now) = (("docs/adr/0007-refs.md", "x"), ("docs/adr/0008-refs.md", "x"));
        material([&[("i.md", base)], &[("i.md", old), was], &[("i.md", base)], &[("i.md", new), now]])
    };
    assert!(index("", "- [0007](adr/0007-refs.md)", "- [0008](adr/0008-refs.md)").is_empty());
    assert_eq!(index("", "0007-refs-again.md", "0008-refs-again.md"), ["i.md"]);
    assert_eq!(index("See ADR-7", "See ADR-7", "See ADR-8"), ["i.md"]);
}

#[test]
fn other_numbered_files_are_not_records() {
    for (old, new) in [
        ("docs/0007-a.md", "docs/0008-a.md"),
        ("docs/adr/0007-a.sql", "docs/adr/0008-a.sql"),
        ("docs/adr/0007-a.md", "docs/adr/0008-b.md"),
    ] {
        assert_eq!(material([&[], &[(old, "x")], &[], &[(new, "x")]]), [old, new]);
    }
    let merged: Files = &[("docs/adr/0007-a.md", "x")];
    assert_eq!(material([merged, merged, merged, &[("docs/adr/0008-a.md", "x")]]).len(), 2);
}

#[test]
fn a_faithful_rebase_is_immaterial_and_any_further_edit_is_material() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        // Each block is changed by one side at most, and an untouched line keeps the blocks apart.
        let mut texts = [const { String::new() }; 4];
        for block in 0..random.usize(1..12) {
            let (ours, theirs) = random.choice([(false, false), (true, false), (false, true)]).unwrap();
            let edited = format!("new {block}\n").repeat(random.usize(0..3));
            for (text, changed) in texts.iter_mut().zip([false, ours, theirs, ours || theirs]) {
                *text += &format!("keep {block}\n{}", if changed { edited.clone() } else { format!("old {block}\n") });
            }
        }
        assert!(!file_is_material("x.rs", texts.each_ref().map(String::as_str)), "{texts:?}");

        let mut lines: Vec<_> = texts[3].split_inclusive('\n').collect();
        let at = random.usize(..lines.len());
        match random.u8(..3) {
            0 => drop(lines.remove(at)),
            1 => lines.insert(at, lines[at]),
            _ => lines[at] = "sneaked\n",
        }
        assert!(file_is_material("x.rs", [&texts[0], &texts[1], &texts[2], &lines.concat()]), "{texts:?}");
    }
}
