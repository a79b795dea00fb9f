use crate::{assert_comments_count, assert_compared_as_bytes, assert_different, assert_same};

#[test]
fn formatting_and_prose_do_not_count() {
    assert_same(
        "a.py",
        &[
            ("f(a,b)", "f(\n    a,\n    b,\n)\n"),
            ("if a:\n  b\n", "if (a):\n\tb # Why.\n"),
            ("a = 1; b = 2", "a = 1\n\nb = \\\n  2"),
            ("x = 'it\\'s'", "x = \"it's\""),
            ("x = 'a' 'b'", "x = (\n  'ab'\n)"),
            ("x = f'a{b+1!r:>{w}}' 'c'", "x = f\"a{b + 1!r:>{w}}c\""),
            ("x = 0XFF + 1E5 + 1.", "x = 0xff + 1e5 + 1.0"),
            ("for (a, b) in c: pass", "for a, b in c:\n    pass"),
            ("class A(): pass", "class A: pass"),
            ("from a import b, c", "from a import (\n b,\n c,\n)"),
            ("'''Old.'''\ndef f():\n  'Old.'\n  return 1", "def f():\n  '''New.\n  '''\n  return 1"),
            ("def f():\n  '''Old.\n\n  >>> f()\n  1\n  '''", "def f():\n    '''New.\n\n    >>> f()\n    1\n    '''"),
            ("class A:\n @property\n def f(s):\n  'Old.'", "class A:\n @property\n def f(s):\n  'New.'"),
            ("import a #noqa", "import a  # noqa"),
            ("#!/bin/python\n# Old.\nx", "#!/bin/python\n# New.\nx"),
            ("# TODO: one\n# Note: two\n# see https://example.com\nx", "# we ignore this\n# old = code()\nx"),
        ],
    );
}

#[test]
fn meaning_counts() {
    assert_different(
        "a.py",
        &[
            ("if a:\n  b\n  c", "if a:\n  b\nc"),
            ("for a in b:\n if c:\n  d\n else:\n  e", "for a in b:\n if c:\n  d\nelse:\n  e"),
            ("x = (1,)", "x = (1)"),
            ("x[a,]", "x[a]"),
            ("f((a, b))", "f(a, b)"),
            ("x = ()", "x = (),"),
            ("x = f()", "x = f"),
            ("x = (a + b) * c", "x = a + b * c"),
            ("(a < b) < c", "a < b < c"),
            ("x = ['a', 'b']", "x = ['a' 'b']"),
            ("assert a, b", "assert (a, b)"),
            ("def f(*, a): pass", "def f(*a): pass"),
            ("x = 'a b'", "x = 'a  b'"),
            ("x = 'a'", "x = b'a'"),
            ("x = '\\n'", "x = r'\\n'"),
            ("x = '\\d'", "x = r'\\d'"),
            ("x = '\\ud800'", "x = '\\ud801'"),
            ("x = f'{a=}'", "x = f'{a = }'"),
            ("x = f'{a}'", "x = f'{{a}}'"),
            ("x = f'{a:b}c'", "x = f'{a:bc}'"),
            ("x = f'{a: >3}'", "x = f'{a:>3}'"),
            ("x = t'{a+b}'", "x = t'{a + b}'"),
            ("x = 1", "x = 1.0"),
            ("x = 1e10", "x = 1e1"),
            ("(x): int = 1", "x: int = 1"),
            ("try: a\nexcept (A, B): b", "try: a\nexcept A, B: b"),
            ("match a:\n case (b,): c", "match a:\n case (b): c"),
            ("import a\nimport b", "import b\nimport a"),
        ],
    );
}

#[test]
fn docstrings_that_are_run_or_read_count() {
    assert_different(
        "a.py",
        &[
            ("'''\n>>> f()\n1\n'''", "'''\n>>> f()\n2\n'''"),
            ("'''\n>>> f()\n1\n'''", "'''\n>>> f()\n 1\n'''"),
            ("'''\n>>> f()\n1\n'''", "'''\n>>> f()\n\n1\n'''"),
            ("'Old.'\nprint(__doc__)", "'New.'\nprint(__doc__)"),
            ("@click.command()\ndef f(): 'Old.'", "@click.command()\ndef f(): 'New.'"),
            ("class A(BaseModel): 'Old.'", "class A(BaseModel): 'New.'"),
            ("def f(): f'{a()}'", "def f(): f'{b()}'"),
        ],
    );
}

#[test]
fn directives_count() {
    assert_comments_count(
        "a.py",
        "x = 1  @@\n",
        &[
            "# noqa",
            "# NOQA:E501",
            "# type: ignore",
            "# type: int",
            "# pragma: no cover",
            "# pylint: disable=x",
            "# fmt: skip",
            "# nosec",
            "# NOSONAR",
            "# Why.  # type: ignore",
            "# pyright: ignore[x]",
            "# ty: ignore",
            "# pyre-ignore[6]",
            "# newtool: quiet",
            "# newtool-disable",
            "# NEWTOOL_OFF",
            "# a \u{202e} b",
        ],
    );
    assert_comments_count(
        "a.py",
        "@@\nx = 1\n",
        &["#!/bin/sh", "# -*- coding: utf-8 -*-", "# Its coding=ascii", "# %%"],
    );
    let script = "# /// script\n# dependencies = [\n#   'a',\n# ]\n# ///\nx";
    assert_different("a.py", &[(script, &script.replace("'a'", "'b'"))]);
}

#[test]
fn what_a_directive_covers_counts() {
    assert_different(
        "a.py",
        &[
            ("a  # noqa\nb", "a\nb  # noqa"),
            ("a  # noqa\nb", "a\n# noqa\nb"),
            ("a\nb  # noqa", "a; b  # noqa"),
            ("f(a,\n  b)  # type: ignore", "f(a, b)  # type: ignore"),
            ("x = ('a'  # noqa\n 'b'\n 'c')", "x = ('a'\n 'b'  # noqa\n 'c')"),
            ("if a:\n  b\n  # pylint: disable=x\nc", "if a:\n  b\n# pylint: disable=x\nc"),
            ("#!/bin/python\nx", "\n#!/bin/python\nx"),
            ("# coding: ascii\nx", "\n\n# coding: ascii\nx"),
        ],
    );
}

#[test]
fn errors_and_other_encodings_are_compared_as_bytes() {
    assert_compared_as_bytes("a.py", &["def f(:", "print 'a'", "if a:\nb", "# coding: utf-7\n# +AAo-x\n"]);
}
