use swarm_syntax::{MAX_BYTES, equivalent};

use crate::{assert_compared_as_bytes, assert_different, assert_same, compare, parses};

#[test]
fn other_files_and_fixtures_are_compared_as_bytes() {
    for path in ["README.md", "Makefile", "a.c", "py", "a.py/notes", "pkg/testdata/a.py", "test/Fixtures/a.js"] {
        assert_compared_as_bytes(path, &["x = 1"]);
    }
    assert!(parses("src/A.PY", "x = 1"));
}

#[test]
fn text_that_is_not_utf8_is_compared_as_bytes() {
    assert!(equivalent("a.py", b"# \xff", b"# \xff"));
    assert!(!equivalent("a.py", b"# \xff", b"# \xfe"));
}

#[test]
fn line_endings_and_a_byte_order_mark_do_not_count() {
    let sources = [
        ("a.py", "x = '''a\nb'''  # noqa\n"),
        ("a.rs", "const A: &str = \"a\nb\";\n"),
        ("a.ts", "// @ts-ignore\nx = `a\nb`\n"),
        ("a.go", "package a\nvar x = `a\nb`\n"),
        ("a.yml", "a: |\n  b\n  c\n"),
    ];
    for (path, source) in sources {
        assert_same(path, &[(source, &format!("\u{feff}{}", source.replace('\n', "\r\n")))]);
    }
}

#[test]
fn they_count_where_a_reader_would_notice() {
    let script = "#!/usr/bin/env python\nx = 1\n";
    assert_different("a.py", &[(script, &script.replace('\n', "\r\n")), (script, &format!("\u{feff}{script}"))]);
    assert_different("a.json", &[("{}", "\u{feff}{}")]);
    assert_different("a.toml", &[("a = 1", "\u{feff}a = 1"), ("a = '''b\nc'''", "a = '''b\r\nc'''")]);
    assert_compared_as_bytes("a.py", &["# a\rx = 1\n", "# \0\n"]);
}

#[test]
fn the_size_limit_is_exact() {
    let comment = |bytes: usize| format!("#{}", " ".repeat(bytes - 1));
    assert!(compare("a.toml", "", &comment(MAX_BYTES)));
    assert!(!compare("a.toml", "", &comment(MAX_BYTES + 1)));
}
