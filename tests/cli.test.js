import assert from "node:assert/strict";
import { chmodSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { claim, exits } from "./support/worker.js";
import { world } from "./support/world.ts";

/** A PATH on which `gh` runs this script. */
function withGh(w, script) {
  const dir = w.tempDir();
  writeFileSync(join(dir, "gh"), `#!/bin/sh\n${script}\n`);
  chmodSync(join(dir, "gh"), 0o755);
  return dir + delimiter + process.env.PATH;
}

test("the repository comes from --repo, a URL, GH_REPO, GITHUB_REPOSITORY or the remote", async (t) => {
  const w = await world(t);
  const [n, name, clone] = [w.ready(), w.repo.fullName, await w.clone()];
  const elsewhere = { env: { GH_REPO: "some/other" } };
  exits(await w.swarm(["log", n, "--repo", name], elsewhere), 0);
  exits(await w.swarm(["log", `${w.url}/${name}/issues/${n}`], elsewhere), 0);
  exits(await w.swarm(["log", n], { env: { GH_REPO: undefined, GITHUB_REPOSITORY: name } }), 0);
  exits(await clone.swarm(["log", n], { env: { GH_REPO: undefined } }), 0);
  exits(await w.swarm(["log", n], { env: { GH_REPO: undefined } }), 2, /--repo OWNER\/NAME/);
  exits(await w.swarm(["log", `${w.url}/some/other/issues/1`, "--repo", name]), 2, /both/);
  exits(await w.swarm(["log", n], elsewhere), 1, /token has access/);
});

test("the token comes from GH_TOKEN, GITHUB_TOKEN or gh", { skip: process.platform === "win32" }, async (t) => {
  const w = await world(t);
  const [n, token] = [w.ready(), w.token("agent")];
  exits(await w.swarm(["log", n], { env: { GH_TOKEN: " ", GITHUB_TOKEN: `${token}\r\n` } }), 0);
  exits(await w.swarm(["log", n], { env: { GH_TOKEN: undefined, PATH: withGh(w, `echo ${token}`) } }), 0);
  exits(await w.swarm(["log", n], { env: { GH_TOKEN: undefined, PATH: withGh(w, "exit 1") } }), 2, /gh auth login/);
});

test("a token is not sent to a server that only a remote names", { skip: process.platform === "win32" }, async (t) => {
  const w = await world(t);
  const clone = await w.clone();
  await clone.git("remote", "set-url", "origin", `${w.url.replace("http:", "https:")}/${w.repo.fullName}.git`);
  const env = { GITHUB_API_URL: undefined, GITHUB_GRAPHQL_URL: undefined, PATH: withGh(w, 'echo "$GH_TOKEN"') };
  exits(await clone.swarm("log 1", { env }), 2, /no token for 127\.0\.0\.1.*GH_HOST/s);
});

test("--json prints one versioned object for every ending", async (t) => {
  const w = await world(t);
  const n = w.ready();
  const endings = [
    await claim(w, n),
    await claim(w, n),
    await claim(w, 99),
    await claim(w, "x"),
    await claim(w, n, "human"),
  ];
  assert.deepEqual(
    endings.map(({ code, json }) => [code, json.version, json.outcome, json.error?.code]),
    [
      [0, 1, "done", undefined],
      [4, 1, "lost", "held"],
      [3, 1, "refused", "no_such_issue"],
      [2, 1, "usage", "bad_usage"],
      [2, 1, "usage", "bad_usage"],
    ],
  );
});

test("a bad configuration is exit 2 with its line, before anything is written", async (t) => {
  const w = await world(t);
  const n = w.ready();
  w.config('ci = true\nstale_afer = "1h"\n');
  const { value, writes } = await w.count(() => claim(w, n));
  exits(value, 2, /line 2: unknown key `stale_afer`; the nearest is `stale_after`/);
  assert.equal(writes, 0);
});
