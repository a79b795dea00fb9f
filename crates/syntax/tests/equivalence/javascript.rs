use crate::{assert_comments_count, assert_compared_as_bytes, assert_different, assert_same};

#[test]
fn formatting_and_prose_do_not_count() {
    assert_same(
        "a.js",
        &[
            ("'use strict'\nf('a',b)", "\"use strict\";\n// Why.\nf(\n  \"a\",\n  b, /* And why. */\n);\n"),
            ("x = a => ({'b': 1.50, c: .5, d: 0XAB})", "x = (a) => ({ b: 1.5, 'c': 0.5, d: 0xab });"),
            ("x = new A;;", "x = new A();"),
            ("x = a && b || c && (d && e)", "x = (a && b) || (c && d && e);"),
            ("x = `a${b+1}`", "x = `a${ b + 1 }`"),
            ("x = /[/'(]/ / 2", "x = (/[/'(]/) / 2"),
            (
                "x = <a b='c'>it's <d/> e</a>",
                "x = (\n<a b=\"c\">\n  it's{' '}\n  <d />{\" \"}\n  {/* Why. */}\n  e\n</a>)",
            ),
            (
                "/** Old.\n * @param {A} a old\n * @returns {B} old */\nf()",
                "/**\n * New.\n * @param {A} a new\n * @returns {B}\n */\nf()",
            ),
            ("// eslint-disable-next-line a\nf(a,b)", "  // eslint-disable-next-line a\n  f(a, b);"),
            ("import {a,b} from 'c'; await a", "import {\n a,\n b,\n} from \"c\";\nawait a;"),
        ],
    );
    assert_same(
        "a.ts",
        &[
            ("type A = 'a' | 'b'", "type A =\n  | \"a\"\n  | \"b\";"),
            ("interface A { a: (B), 'b'?: C<D<E>> }", "interface A {\n  a: B;\n  b?: C< D<E> >;\n}"),
            ("x = <A>b", "x = <A> b;"),
        ],
    );
    assert_same("a.tsx", &[("f = <T,>(a: T) => <b/>", "f = <T,>(a: T,) => (<b />);")]);
}

#[test]
fn meaning_counts() {
    assert_different(
        "a.js",
        &[
            ("function f() { return a }", "function f() { return\na }"),
            ("function f() { return /* a */ b }", "function f() { return /* a\n */ b }"),
            ("a\n(b)", "a;\n(b)"),
            ("a\n++b", "a++\nb"),
            ("if (a); b", "if (a) b"),
            ("for (a;;) b", "for (;a;) b"),
            ("'use strict'", "('use strict')"),
            ("'use strict'", "'use\\x20strict'"),
            ("(a?.b).c", "a?.b.c"),
            ("new (a())()", "new a()()"),
            ("(0, a.b)()", "0, a.b()"),
            ("f((a, b))", "f(a, b)"),
            ("x = a - (b - c)", "x = a - b - c"),
            ("x = (a || b) && c", "x = a || b && c"),
            ("x = [a,,]", "x = [a,]"),
            ("x = [,a]", "x = [a,,]"),
            ("x = () => ({})", "x = () => {}"),
            ("(f) = () => {}", "f = () => {}"),
            ("x = {a: 1, b: 2}", "x = {b: 2, a: 1}"),
            ("x = {a: 1}", "x = {['a']: 1}"),
            ("x = a", "x = 'a'"),
            ("x = '\\ud800'", "x = '\\ud801'"),
            ("x = 10", "x = 10n"),
            ("x = 10.0", "x = 1"),
            ("x = `a b`", "x = `a  b`"),
            ("x = raw`\\x41`", "x = raw`A`"),
            ("x = `// a`", "x = `// b`"),
            ("x = /a b/", "x = /a  b/"),
            ("class A { get\nb() {} }", "class A { get;\nb() {} }"),
            ("x = <a><b/> <c/></a>", "x = <a><b/>\n<c/></a>"),
            ("x = <a>b c</a>", "x = <a>b\n{/* d */}\nc</a>"),
            ("x = <a>// b</a>", "x = <a>// c</a>"),
            ("x = <a b='\\x41'/>", "x = <a b='A'/>"),
        ],
    );
    assert_different(
        "a.ts",
        &[
            ("type A = (B | C)[]", "type A = B | C[]"),
            ("type A = (() => B) | C", "type A = () => B | C"),
            ("interface A { b(): C }", "interface A { b: C }"),
            ("(a?.b)!.c", "a?.b!.c"),
            ("import type A from 'a'", "import A from 'a'"),
            ("type\nA\n= B", "type A = B"),
        ],
    );
}

#[test]
fn directives_count() {
    assert_comments_count(
        "a.js",
        "@@\nf()\n",
        &[
            "#!/usr/bin/env node",
            "// eslint-disable-next-line",
            "/* eslint a: 0 */",
            "/* global a */",
            "// @ts-ignore",
            "// @ts-check",
            "/// <reference path='a' />",
            "/** @jsx h */",
            "/*#__PURE__*/",
            "/* @__PURE__ */",
            "/* webpackChunkName: 'a' */",
            "/* @vite-ignore */",
            "/* istanbul ignore next */",
            "/* c8 ignore start */",
            "/* v8 ignore next */",
            "/**\n * Why.\n * @jest-environment node\n */",
            "// @vitest-environment jsdom",
            "/** @type {A} */",
            "/** @deprecated */",
            "//# sourceMappingURL=a",
            "// prettier-ignore",
            "/*! Licence */",
            "// biome-ignore lint: why",
            "// deno-lint-ignore a",
            "// Stryker disable all",
            "// NOSONAR",
            "/*:: type A = B */",
            "/** eslint-disable */",
            "/** istanbul ignore next */",
        ],
    );
    assert_different(
        "a.js",
        &[
            ("/** @param {A} a */ f()", "/** @param {B} a */ f()"),
            ("/** @param {A} a */ f()", "/** @param {A} [a] */ f()"),
            ("/** @param a {A} */ f()", "/** @param a {B} */ f()"),
            ("/** @param {{\n * a: A }} a */ f()", "/** @param {{\n * a: B }} a */ f()"),
            ("/** @openapi\n * a:\n *   b: c\n */ f()", "/** @openapi\n * a:\n * b: c\n */ f()"),
            ("/** @type {A} */ f()", "/* @type {A} */ f()"),
            ("/** @type {A} */ let a", "/** @type {A} */ /** Why. */ let a"),
            ("/* global\n a */ f()", "/* global\n b */ f()"),
        ],
    );
}

#[test]
fn what_a_directive_covers_counts() {
    assert_different(
        "a.js",
        &[
            ("// @ts-ignore\na\nb", "a\n// @ts-ignore\nb"),
            ("// @ts-ignore\na\nb", "// @ts-ignore\na; b"),
            ("// eslint-disable-next-line\na", "// eslint-disable-next-line\n\na"),
            ("// eslint-disable-next-line\na", "// eslint-disable-next-line\n// Why.\na"),
            ("a // eslint-disable-line\nb", "a\n// eslint-disable-line\nb"),
            ("x = /** @type {A} */ (a)", "x = /** @type {A} */ a"),
            ("x = /** @type {A} */ (a).b", "x = /** @type {A} */ (a.b)"),
            ("(/*#__PURE__*/ a())()", "/*#__PURE__*/ a()()"),
            ("x = <a>{/* @ts-ignore */}\n<b/></a>", "x = <a>\n<b/></a>"),
        ],
    );
}

#[test]
fn errors_and_ambiguous_dialects_are_compared_as_bytes() {
    assert_compared_as_bytes("a.js", &["f(", "let a: B", "a <!--b", "// @flow\nf<T>(a)", "// a\u{2028}b"]);
}
