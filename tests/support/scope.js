// The three ways to measure a pull request. They must agree, so tests ask all of them.
import assert from "node:assert/strict";

/** `count` distinct lines. */
export const lines = (count, word = "line") => Array.from({ length: count }, (_, n) => `${word} ${n}\n`).join("");

/** `count` files in `folder`, whose names sort in the order of their numbers. */
export const manyFiles = (count, content, folder = "many", extension = "txt") =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`${folder}/${String(n).padStart(4, "0")}.${extension}`, content(n)]),
  );

const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));

export function assertHas(actual, expected) {
  assert.deepEqual(pick(actual, Object.keys(expected)), expected);
}

async function succeeded(running) {
  const ended = await running;
  assert.equal(ended.code, 0, ended.stderr + ended.stdout);
  return ended;
}

const flag = (name, value) => (value ? [name, value] : []);

export async function measureByApi(w, pr, { since, as } = {}) {
  return (await succeeded(w.swarm(["scope", "--pr", pr, ...flag("--since", since), "--json"], { as }))).json;
}

/** Runs scope-guard for the push from `since`, or else for a new pull request. */
export function guard(w, pr, { since, ...options } = {}) {
  const event = since ? { ...w.pullEvent(pr), before: since, after: w.sha(pr) } : w.pullEvent(pr, "opened");
  return w.action("scope-guard", { eventName: "pull_request", event, ...options });
}

/** Measures in a clone, with no token and no request. */
export async function measureLocally(w, pr, { since, size } = {}) {
  const clone = await w.clone();
  await clone.git("fetch", "--quiet", "origin", "+refs/*:refs/all/*");
  const args = [
    "scope",
    "--base",
    "origin/main",
    "--head",
    w.sha(pr),
    ...flag("--since", since),
    ...flag("--size", size),
  ];
  const { requests, value } = await w.count(() => clone.swarm([...args, "--json"], { env: { GH_TOKEN: undefined } }));
  assert.equal(requests, 0);
  return (await succeeded(value)).json;
}

/** Asserts that the CLI on GitHub, the Action and the CLI in a checkout all report `expected`. */
export async function assertEverywhere(w, pr, expected, options = {}) {
  assertHas(await measureByApi(w, pr, options), expected);
  assertHas((await succeeded(guard(w, pr, { since: options.since }))).result, expected);
  assertHas(await measureLocally(w, pr, options), expected);
}
