//! Hostile and damaged input must neither panic, overflow the stack nor take long.

use crate::{compare, parses};

/// Ways to nest: a file name, then the text before, the opening, the middle, the closing and the text after.
const NESTINGS: &[(&str, [&str; 5])] = &[
    ("a.py", ["x = ", "(", "1", ")", ""]),
    ("a.py", ["x = ", "-", "1", "", ""]),
    ("a.py", ["x = ", "a + ", "1", "", ""]),
    ("a.py", ["x = a", "", "", ".b()", ""]),
    ("a.py", ["x = ", "lambda a, b: ", "1", "", ""]),
    ("a.py", ["x = ", "a if b else ", "1", "", ""]),
    ("a.py", ["x = ", "f'{", "1", "}'", ""]),
    ("a.js", ["x = ", "(", "1", ")", ""]),
    ("a.js", ["x = ", "!", "1", "", ""]),
    ("a.js", ["x = ", "new\n", "a", "", ""]),
    ("a.js", ["x = ", "a + ", "1", "", ""]),
    ("a.js", ["x = ", "a => ", "1", "", ""]),
    ("a.js", ["x = ", "[')]', ", "1", "]", ""]),
    ("a.js", ["x = ", "`${", "1", "}`", ""]),
    ("a.js", ["x = ", "<a>", "b", "</a>", ""]),
    ("a.js", ["", "if (a) b, c; else ", "d", "", ""]),
    ("a.js", ["", "if (a)\n", "b", "", ""]),
    ("a.ts", ["x = ", "(a = ", "1", ")", ""]),
    ("a.ts", ["x = ", "async (a = ", "1", ")", ""]),
    ("a.ts", ["x = ", "a ? (b) : ", "1", "", ""]),
    ("a.ts", ["x = ", "a ? (b) : c => ", "1", "", ""]),
    ("a.ts", ["x = ", "a < ", "1", "", ""]),
    ("a.ts", ["x = ", "<A>(", "1", ")", ""]),
    ("a.ts", ["x = ", "f<(a = ", "1", ")", ""]),
    ("a.ts", ["type A = ", "({[a as ", "B", "]: C})", ""]),
    ("a.ts", ["type A = ", "B<C, ", "D", ">", ""]),
    ("a.rs", ["const A: T = ", "(", "1", ")", ";"]),
    ("a.rs", ["const A: T = ", "&", "1", "", ";"]),
    ("a.rs", ["const A: T = ", "|a, b| ", "1", "", ";"]),
    ("a.rs", ["const A: T = ", "vec![", "1", "]", ";"]),
    ("a.rs", ["const A: T = a", "", "", ".b()", ";"]),
    ("a.rs", ["const A: T = ", "if a {} else ", "{}", "", ";"]),
    ("a.rs", ["type A = ", "B<fn() -> C, ", "D", ">", ";"]),
    ("a.go", ["package a\nvar a = ", "(", "1", ")", ""]),
    ("a.go", ["package a\nvar a = ", "!", "b", "", ""]),
    ("a.go", ["package a\nvar a = ", "b + ", "1", "", ""]),
    ("a.go", ["package a\ntype A ", "[]", "B", "", ""]),
    ("a.go", ["package a\ntype A ", "[len(func() { type A ", "B", " })]B", ""]),
    ("a.go", ["package a\nfunc f() {", "if a(); b {} else ", "{}", "", "\n}"]),
    ("a.json", ["", "[", "1", "]", ""]),
    ("a.yml", ["", "[", "1", "]", ""]),
    ("a.yml", ["", "- ", "1", "", ""]),
    ("a.toml", ["a = ", "{a = ", "1", "}", ""]),
    ("a.toml", ["a", "", "", ".a", " = 1"]),
];

fn nested([before, open, middle, close, after]: [&str; 5], depth: usize) -> String {
    format!("{before}{}{middle}{}{after}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn ordinary_nesting_is_compared_and_deep_nesting_refused() {
    for &(path, parts) in NESTINGS {
        assert!(parses(path, &nested(parts, 8)), "{parts:?}");
        // Parsers that backtrack are slowest just within the limits.
        for depth in [30, 95, 390] {
            assert!(!compare(path, &nested(parts, depth), ""), "{parts:?} at {depth}");
        }
        assert!(!parses(path, &nested(parts, 2000)), "{parts:?}");
    }
}

#[test]
fn nesting_that_hides_from_the_estimate_still_has_stack_enough() {
    // After `}`, the estimate takes a slash for a division, and so the rest of the line for a comment.
    let source = nested(["{} /[//]/, ", "[", "1", "]", ""], 30_000);
    assert!(!compare("a.js", &source, &source.replace('1', "2")));
}

#[test]
fn long_flat_files_are_compared() {
    let lines = [
        ("a.py", "", "a = f(b) + 1  # noqa\n"),
        ("a.js", "", "a = f(b) + 1 // eslint-disable-line\n"),
        ("a.js", "", "function f() {} /* @__PURE__ */ "),
        ("a.rs", "", "/// Why.\n#[inline]\nfn f<T>() -> T { a | b }\n"),
        ("a.go", "package a\n", "func f() { a() } //nolint\n"),
        ("a.yml", "", "- a: b # noqa\n"),
    ];
    for (path, header, line) in lines {
        assert!(parses(path, &format!("{header}{}", line.repeat(1000))), "{line}");
    }
}

const SAMPLES: [(&str, &str); 7] = [
    (
        "a.py",
        "# coding: utf-8\n@d\ndef f(a, *b):\n    '''é\n    >>> f()\n    '''\n    return f'{a!r:>{b}}' 'c', [1.0]  # noqa\n",
    ),
    (
        "a.tsx",
        "/** @param {A} a é */\nconst f = <T,>(a?: T | 'b') => <a b='c'>é {`d${/e/}`}</a>; // @ts-ignore\nfor (;;) x = {y: .5}",
    ),
    (
        "a.rs",
        "use a::{b, c};\n/// ```\n/// é\n/// ```\n#[derive(A)]\nfn f<'a>(a: (u8,)) { m!(a => b); vec![|c| { c.0.1 }]; } // a:b",
    ),
    (
        "a.go",
        "package a\n// é\nimport \"C\"\ntype A[T any] struct{ b chan<- T `c` }\nfunc f(a ...int) { for i := range a { g('é', 1e3, \"\\x41\") }\n// Output: a\n}",
    ),
    ("a.json", "{\"é\": [1.0, null, {\"b\": \"\\u00e9\"}]}"),
    ("a.yml", "%YAML 1.2\n---\né: &a !b [1, {c: 'd'}] # noqa\ne: |\n  f\n? g\n: *a\n"),
    ("a.toml", "#:schema é\n[[a.'b']]\nc = [1, {d = \"\"\"é\"\"\"}, 2001-01-01]\n"),
];

#[test]
fn damaged_files_get_the_same_answer_both_ways() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(3);
    let alphabet: Vec<char> = SAMPLES.iter().flat_map(|(_, sample)| sample.chars()).collect();
    for (path, sample) in SAMPLES {
        assert!(parses(path, sample), "{path}");
        for _ in 0..rounds {
            let mut damaged: Vec<char> = sample.chars().collect();
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..=damaged.len());
                let end = random.usize(start..=damaged.len().min(start + 4));
                let from = random.usize(..alphabet.len() - 4);
                damaged.splice(start..end, alphabet[from..from + random.usize(..4)].iter().copied());
            }
            let damaged: String = damaged.into_iter().collect();
            assert_eq!(compare(path, sample, &damaged), compare(path, &damaged, sample), "{damaged:?}");
        }
    }
}
