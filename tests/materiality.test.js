import assert from "node:assert/strict";
import { test } from "node:test";
import { assertEverywhere, assertHas, guard, lines, manyFiles, measureByApi } from "./support/scope.js";
import { world } from "./support/world.ts";

/** A pull request reviewed with `old`; then the base gains `moved`, and the branch is rebuilt on it with `now`. */
async function pushed(t, { base = {}, old, moved, now }) {
  const w = await world(t);
  // An executable or a link is given as { mode, text }.
  const place = (files) =>
    Object.fromEntries(
      Object.entries(files).map(([path, file]) => [
        path,
        file?.text ? { mode: file.mode, oid: w.repo.store.write("blob", Buffer.from(file.text)) } : file,
      ]),
    );
  w.commit("main", place(base));
  const since = w.commit("topic", place(old));
  w.setRef("refs/kept/old", since);
  const pr = w.pull("topic");
  if (moved) w.commit("main", place(moved));
  w.commit("topic", place(now), { from: "main" });
  return { w, pr, since };
}

const TEXT = lines(40);
const ours = (text) => text.replace("line 3\n", "line 3\nours 1\nours 2\n");
const theirs = (text) => text.replace("line 30\n", "theirs\n");
const latin1 = (text) => Buffer.from(`caf\xe9\n${text}`, "latin1");
const rebase = (path, encode) => ({
  base: { [path]: encode(TEXT) },
  old: { [path]: encode(ours(TEXT)) },
  moved: { [path]: encode(theirs(TEXT)) },
  now: { [path]: encode(ours(theirs(TEXT))) },
});
const edits = (pairs) => ({
  old: Object.fromEntries(Object.entries(pairs).map(([path, [old]]) => [path, old])),
  now: Object.fromEntries(Object.entries(pairs).map(([path, [, now]]) => [path, now])),
});
const submodule = (digit) => ({ mode: "160000", oid: digit.repeat(40) });
const many = manyFiles(350, (n) => `file ${n}\n`);

const IMMATERIAL = {
  "a rebase that leaves the change the same": rebase("src/a.txt", String),
  "a rebase within a file that is not UTF-8": rebase("a.txt", latin1),
  "a rebase within a file too long for GraphQL": rebase("a.txt", (text) => text + lines(12_000, "x".repeat(50))),
  "a rebase across the base's rename": {
    ...rebase("a.txt", String),
    moved: { "a.txt": null, "b/c.txt": theirs(TEXT) },
    now: { "b/c.txt": ours(theirs(TEXT)) },
  },
  "a rebase of 350 files": { old: many, moved: { other: "x" }, now: many },
  "formatting and comments": edits({
    "a.py": ["x = f(1,2)\n", "# Why.\nx = f(1, 2)\n"],
    "b.rs": ["fn f(){g()}", "fn f() {\n    // Why.\n    g()\n}\n"],
    "c.json": ['{"a":[1]}', '{\n  "a": [1]\n}\n'],
  }),
  "renumbering a record": {
    old: { "docs/adr/0007-refs.md": "# 7. Refs\n", "README.md": "See [ADR-0007](docs/adr/0007-refs.md).\n" },
    moved: { "docs/adr/0007-tags.md": "# 7. Tags\n" },
    now: { "docs/adr/0008-refs.md": "# 8. Refs\n", "README.md": "See [ADR-0008](docs/adr/0008-refs.md).\n" },
  },
};

const MATERIAL = {
  "a rebase that also alters one added line": {
    ...rebase("a.txt", String),
    now: { "a.txt": ours(theirs(TEXT)).replace("ours 2", "ours 3") },
  },
  "a rebase that undoes the base's change": { ...rebase("a.txt", String), now: { "a.txt": ours(TEXT) } },
  "a resolved conflict": { base: { a: "1\n" }, old: { a: "2\n" }, moved: { a: "3\n" }, now: { a: "2\n" } },
  "a change to the last of 350 files": {
    old: many,
    now: { ...many, "many/0349.txt": "other\n" },
    files: ["many/0349.txt"],
  },
  "a re-nested key, `on` as `yes`, or spaces in a string": edits({
    "nest.yml": ["a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"],
    "on.yml": ["a: on\n", "a: yes\n"],
    "string.py": ['x = "a b"\n', 'x = "a  b"\n'],
  }),
  "a comment that a tool obeys": edits({
    "noqa.py": ["import os\n", "import os  # noqa\n"],
    "shebang.py": ["#!/usr/bin/python2\nx = 1\n", "#!/usr/bin/python3\nx = 1\n"],
  }),
  "a mode, a link, a submodule, a binary or prose": edits({
    "binary.png": [Buffer.from([0, 1]), Buffer.from([0, 2])],
    "link.py": [
      { mode: "120000", text: "a" },
      { mode: "120000", text: "a " },
    ],
    "mode.py": ["x = 1\n", { mode: "100755", text: "x = 1\n" }],
    module: [submodule("1"), submodule("2")],
    "prose.md": ["a b\n", "a  b\n"],
  }),
  "bytes that read alike as UTF-8": edits({
    "a.py": [Buffer.from('x = "\xe9"\n', "latin1"), Buffer.from('x = "\xe8"\n', "latin1")],
  }),
  "a file that is dropped, added or deleted": {
    base: { kept: "k\n" },
    old: { dropped: "d\n", same: "s\n" },
    now: { added: "a\n", kept: null, same: "s\n" },
    files: ["added", "dropped", "kept"],
  },
};

for (const [name, push] of Object.entries(IMMATERIAL)) {
  test(`not material: ${name}`, async (t) => {
    const { w, pr, since } = await pushed(t, push);
    await assertEverywhere(w, pr, { material: false, material_files: [] }, { since });
  });
}

for (const [name, push] of Object.entries(MATERIAL)) {
  test(`material: ${name}`, async (t) => {
    const { w, pr, since } = await pushed(t, push);
    await assertEverywhere(w, pr, { material: true, material_files: push.files ?? Object.keys(push.now) }, { since });
  });
}

test("merging the base in is not material, unless the merge smuggles a change", async (t) => {
  const w = await world(t, { files: { "a.txt": TEXT } });
  const since = w.commit("topic", { "a.txt": ours(TEXT) });
  const pr = w.pull("topic");
  w.commit("main", { "a.txt": theirs(TEXT), "b.txt": "base\n" });
  w.commit("topic", {}, { merge: "main" });
  await assertEverywhere(w, pr, { material: false }, { since });
  w.commit("topic", { "b.txt": "smuggled\n" }, { from: since, merge: "main" });
  await assertEverywhere(w, pr, { material_files: ["b.txt"] }, { since });
  assert.match((await guard(w, pr, { since })).summary, /material.*b\.txt/is);
  assertHas(await measureByApi(w, pr, { since: since.slice(0, 8).toUpperCase() }), { since, material: true });
});

test("a head that is gone is material", async (t) => {
  const { w, pr } = await pushed(t, { old: { a: "a" }, now: { a: "a" } });
  const expected = { material: true, material_unknown: "1111111 is gone, or shares no history with the base" };
  await assertEverywhere(w, pr, expected, { since: "1".repeat(40) });
});

test("a tree that GitHub cuts short is material", async (t) => {
  const { w, pr, since } = await pushed(t, IMMATERIAL["a rebase of 350 files"]);
  w.fault({ path: /git\/trees/ }, { status: 200, body: { truncated: true, tree: [] } }, { times: 4 });
  assertHas(await measureByApi(w, pr, { since }), { material: true, material_files: [] });
});

test("a failed read is an error, not an answer", async (t) => {
  for (const request of [{ path: /compare/ }, { operation: "Entries" }, { operation: "Blobs" }]) {
    const { w, pr, since } = await pushed(t, rebase("a.txt", String));
    w.fault(request, { status: 403 }, { times: 9 });
    const ended = await w.swarm(["scope", "--pr", pr, "--since", since, "--json"]);
    assert.deepEqual([ended.code, ended.json.material], [1, undefined]);
  }
});

test("a push that touches 50 files is measured and classified in 6 requests", async (t) => {
  const version = (first, last) =>
    Object.fromEntries(
      Array.from({ length: 50 }, (_, n) => [`pkg${n}/a.py`, `a = ${first}\nb = ${n}\nc = 0\nd = ${last}\n`]),
    );
  const push = { base: version(0, 0), old: version(1, 0), moved: version(0, 2), now: version("1  # Why.", 2) };
  const { w, pr, since } = await pushed(t, push);
  for (const measure of [measureByApi, async (...args) => (await guard(...args)).result]) {
    const { value, requests } = await w.count(() => measure(w, pr, { since }));
    assertHas(value, { added: 50, material: false });
    assert.ok(requests <= 6, `${requests} requests`);
  }
});

test("a rebase past other files reads no contents", async (t) => {
  const { w, pr, since } = await pushed(t, { old: { a: "a" }, moved: { b: "b" }, now: { a: "a" } });
  const { value, log } = await w.count(() => measureByApi(w, pr, { since }));
  assert.deepEqual([value.material, log.some(({ operation }) => operation === "Blobs")], [false, false]);
});
