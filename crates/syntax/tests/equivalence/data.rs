use crate::{assert_comments_count, assert_compared_as_bytes, assert_different, assert_same, compare};

#[test]
fn json() {
    assert_same(
        "a.json",
        &[(r#"{"a":[1,true],"b":"\u00e9\/"}"#, "{\r\n  \"a\": [ 1, true ],\r\n  \"b\": \"é/\"\r\n}\n")],
    );
    assert_different(
        "a.json",
        &[
            (r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#),
            (r#"{"a":1,"a":2}"#, r#"{"a":2}"#),
            ("[1]", "[1.0]"),
            ("[1]", r#"["1"]"#),
            ("9007199254740993", "9007199254740992"),
            (r#""a b""#, r#""a  b""#),
        ],
    );
    assert_compared_as_bytes("a.json", &["[1,]", "[1 2]", "// Why.\n{}", "{} {}", ""]);
}

#[test]
fn toml() {
    assert_same(
        "a.toml",
        &[
            ("[a]\nb=[1,2]\nc='d'", "# Why.\n[ a ]\n  \"b\" = [\n 1, # Why.\n 2,\n]\r\n\r\nc = \"d\"\n"),
            ("a={b=1,c=[2]}", "a = { b = 1, c = [\n2,\n] }"),
        ],
    );
    assert_different(
        "a.toml",
        &[
            ("a = 1\n[b]", "[b]\na = 1"),
            ("a = 1\nb = 2", "b = 2\na = 1"),
            ("a.b = 1", "'a.b' = 1"),
            ("[a]", "[[a]]"),
            ("a = 1", "a = '1'"),
            ("a = 1", "a = 1.0"),
            ("a = '\\n'", "a = \"\\n\""),
            ("a = '''\n b'''", "a = '''\nb'''"),
            ("a = [[1], 2]", "a = [[1, 2]]"),
            ("a = {b = 1}", "a = {b = 1,}"),
            ("a = {b = 1}", "a = {\nb = 1\n}"),
        ],
    );
    assert_comments_count("a.toml", "@@\na = 1\n", &["#:schema a.json", "# renovate: datasource=a", "# taplo: off"]);
    assert_compared_as_bytes("a.toml", &["a = 1\na = 2", "a = ", "a = 1 b = 2"]);
}

#[test]
fn yaml_formatting_and_prose_do_not_count() {
    assert_same(
        "a.yml",
        &[
            ("a:\n- b\n- c: d\n", "---\n# Why é.\na:\n    - 'b' # Why.\n\n    -   c: \"d\"\n"),
            ("a: [b, {c: 1}]", "a:\n  - b\n  - c: 1\n"),
            ("a: 'on'", "a: \"on\""),
            ("a: b c", "a: b\n  c"),
            ("a: |\n  b\n", "a: | # Why.\n    b\n"),
            ("a: &b {c: 1}\nd: *b", "a: &b\n  c: 1\nd: *b"),
            ("run: ${{ a }}", "run:   '${{ a }}'"),
            ("é: b # noqa\n", "é:   'b'   # noqa\n"),
        ],
    );
}

#[test]
fn yaml_meaning_counts() {
    assert_different(
        "a.yaml",
        &[
            ("a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
            ("a: on", "a: yes"),
            ("on: a", "'on': a"),
            ("a: No", "a: 'No'"),
            ("a: 1", "a: '1'"),
            ("a: 3.10", "a: 3.1"),
            ("a: 1:30", "a: '1:30'"),
            ("a: 2001-01-01", "a: '2001-01-01'"),
            ("a:", "a: ''"),
            ("a: ~", "a: '~'"),
            ("<<: {a: 1}", "'<<': {a: 1}"),
            ("a: 'b c'", "a: 'b  c'"),
            ("a: b#c", "a: b #c"),
            ("a: 1\nb: 2", "b: 2\na: 1"),
            ("a: 1\na: 2", "a: 2"),
            ("a: |\n  b\n  c\n", "a: >\n  b\n  c\n"),
            ("a: |\n  b\n", "a: |-\n  b\n"),
            ("a: |\n  # b\n", "a: |\n  # c\n"),
            ("a: !b c", "a: !d c"),
            ("a: &b 1", "a: &c 1"),
            ("[&a 1, &b 2, *a]", "[&a 1, &b 2, *b]"),
            ("- a\n- b", "- a\n---\n- b"),
            ("a: 1\n", "a: 1\n---\n"),
            ("%YAML 1.1\n---\na: 1", "%YAML 1.2\n---\na: 1"),
            ("a: b # yamllint disable-line\nc: d", "a: b\nc: d # yamllint disable-line"),
            ("#cloud-config\na: 1", "# cloud-config\na: 1"),
        ],
    );
    assert_comments_count(
        "a.yml",
        "@@\na: 1\n",
        &["# yaml-language-server: $schema=a", "# renovate: a", "#@ load('a')"],
    );
    assert_comments_count(
        "a.yml",
        "a: 'b' @@\n",
        &["# zizmor: ignore[a]", "# v1.2.3", "# checkov:skip=A", "# {\"$imagepolicy\": \"a\"}"],
    );
    assert!(!compare("a.yml", "a: |\n  b\n", "a: |\n  b"));
    assert_compared_as_bytes("a.yml", &["a: [", "a: {{ b }}", "# {{ if a }}\nb: 1", "a: *b", "# a\u{85}b: 1"]);
}
