use crate::{assert_comments_count, assert_compared_as_bytes, assert_different, assert_same};

#[test]
fn formatting_and_prose_do_not_count() {
    assert_same(
        "a.rs",
        &[
            (
                "fn f<T>(a:T)where T:A{g(a,1)}",
                "/// Why.\nfn f<T,>(\n a: T,\n) where\n T: A,\n{\n // Why.\n g(a, 1,) /* a /* b */ */ }",
            ),
            ("fn f() { match a { A => b(), B => return, } }", "fn f() { match a { A => { b() } B => { return; } } }"),
            ("fn f() { g(|a| a + 1) }", "fn f() { g(|a| { a + 1 }) }"),
            ("fn f() { let A = b else { return }; }", "fn f() { let A = b else { return; }; }"),
            ("fn f() { assert!(g(|a| a), \"b\"); vec![1] }", "fn f() { assert!(g(|a| { a },), \"b\",); vec![1,] }"),
            ("macro_rules! m { ($a:expr) => { f($a) } }", "macro_rules! m { ($a:expr) => { f($a,) } }"),
            ("m!{a=-1}", "m! { a = -1 /* Why. */ }"),
            ("use b::{d, c}; use a::{e};", "use a::e;\nuse b::{c, d,};"),
            (
                "#[derive(Debug,Clone)] /// Old.\nstruct A{b:u8}",
                "/// New.\n#[derive(Debug, Clone,)] struct A { b: u8, }",
            ),
            (
                "/// Old.\n/// ```\n/// f();\n/// ```\nfn f() {}",
                "/// New.\n///\n/// ```\n/// f();\n/// ```\n/// More.\nfn f() {}",
            ),
            ("fn f() { try!(async) }", "fn f() { try!( async ) }"),
            ("", "//! Why.\n"),
        ],
    );
}

#[test]
fn meaning_counts() {
    assert_different(
        "a.rs",
        &[
            ("const A: T = (1,);", "const A: T = (1);"),
            ("type A = (B,);", "type A = (B);"),
            ("fn f((a,): T) {}", "fn f((a): T) {}"),
            ("fn f() { a }", "fn f() { a; }"),
            ("fn f() { g(|| { a; }) }", "fn f() { g(|| a) }"),
            ("fn f() { g(|| unsafe { a }) }", "fn f() { g(|| a) }"),
            ("fn f() { g(|| { a } + b) }", "fn f() { g(|| a + b) }"),
            ("fn f() { g({ a }) }", "fn f() { g(a) }"),
            ("fn f() { (a.b)() }", "fn f() { a.b() }"),
            ("fn f() { a && b }", "fn f() { a & &b }"),
            ("fn f() { match a { A => { b } (c) => d } }", "fn f() { match a { A => { b }, (c,) => d } }"),
            ("const A: &str = \"a b\";", "const A: &str = \"a  b\";"),
            ("const A: &str = r\"\\n\";", "const A: &str = \"\\n\";"),
            ("const A: T = 1.0;", "const A: T = 1;"),
            ("macro_rules! m { (a) => {} }", "macro_rules! m { (a,) => {} }"),
            ("macro_rules! m { ($a:tt) => { ($a) } }", "macro_rules! m { ($a:tt) => { ($a,) } }"),
            ("macro_rules! m { ($a:tt) => { n!($a) } }", "macro_rules! m { ($a:tt) => { n!($a,) } }"),
            ("macro_rules! m { ($a:tt) => { $a } }", "macro_rules! m { ($a:tt) => { _a } }"),
            ("macro_rules! m { () => { $($a)* b } }", "macro_rules! m { () => { $($a,)* b } }"),
            ("m!(a, b);", "m!(a, b,);"),
            ("m!(a && b);", "m!(a & & b);"),
            ("m!(|a| b);", "m!(|a| { b });"),
            ("const A: &str = stringify!(a+b);", "const A: &str = stringify!(a + b);"),
            ("fn f() { vec![(1,)] }", "fn f() { vec![(1)] }"),
            ("fn f() { vec![1; 2] }", "fn f() { vec![1, 2] }"),
            ("fn f() { matches!(a, (b,) if c) }", "fn f() { matches!(a, (b) if c) }"),
            ("fn f() { matches!(a, b if c && (d,) == e) }", "fn f() { matches!(a, b if c && (d) == e) }"),
            ("fn f() { matches!(a, b if (d,) == e) }", "fn f() { matches!(a, b if (d) == e) }"),
            ("macro_rules! vec{() => {}} fn f() { vec![a] }", "macro_rules! vec{() => {}} fn f() { vec![a,] }"),
            ("#[m(a)] fn f() {}", "#[m(a,)] fn f() {}"),
            ("use a::{self};", "use a::self;"),
            ("#[cfg(a)] use b; use c;", "use b; #[cfg(a)] use c;"),
            ("mod a; mod b;", "mod b; mod a;"),
        ],
    );
}

#[test]
fn doc_comments_that_are_run_or_read_count() {
    let changed = [
        "/// ```\n/// old();\n/// ```\nfn f() {}",
        "/// ```old\n/// a();\n/// ```\nfn f() {}",
        "//! ~~~\n//! old();\n",
        "/// ````\n/// ```\n/// old();\n/// ````\nfn f() {}",
        "/// Text.\n///\n///     old();\nfn f() {}",
        "/// > ```\n/// > old();\n/// > ```\nfn f() {}",
        "/** ```\nold();\n``` */\nfn f() {}",
        "/// ```\n#[inline]\n/// old();\n#[cold]\n/// ```\nfn f() {}",
        "#[doc = \"```\"]\n/// old();\n#[doc = \"```\"]\nfn f() {}",
        "/// old\n#[derive(Parser)]\nstruct A;",
        "#[derive(Debug, schemars::JsonSchema)]\nstruct A {\n/// old\nb: u8 }",
        "/// old\n#[pyfunction]\nfn f() {}",
        "m! {\n/// old\nstruct A; }",
        "/// cbindgen:old\nstruct A;",
    ];
    for old in changed {
        assert_different("a.rs", &[(old, &old.replace("old", "new"))]);
    }
}

#[test]
fn directives_count() {
    assert_comments_count(
        "a.rs",
        "@@\nfn f() {}\n",
        &[
            "// SAFETY: why",
            "// @generated",
            "//@ check-pass",
            "//~ ERROR a",
            "// grcov-excl-start",
            "// LCOV_EXCL_LINE",
            "// nosemgrep",
            "#!/usr/bin/env rust-script",
        ],
    );
}

#[test]
fn errors_are_compared_as_bytes() {
    assert_compared_as_bytes("a.rs", &["fn f( {}", "fn f() { a b }", "/* open", "fn f() { g(a b) }", "}"]);
}
