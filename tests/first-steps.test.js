// What goes wrong on the first day gets one clear message with the next step, from every command that meets it.
import assert from "node:assert/strict";
import { once } from "node:events";
import https from "node:https";
import { test } from "node:test";
import { noOpenssl, selfSigned } from "./support/certificate.js";
import { newcomer } from "./support/newcomer.ts";
import { world } from "./support/world.ts";

const COMMANDS = ["init", "doctor", "doctor --probe", "status", "approve 1", "claim --agent a", "run -- cat"];

/** Each prepares its trouble, and gives the options for the commands. */
const TROUBLES = {
  "no token": {
    prepare: () => ({ env: { GH_TOKEN: undefined } }),
    ending: [2, /no token for .*\nRun `gh auth login`, or set GH_TOKEN/],
  },
  "an expired token": {
    prepare(w) {
      w.user("late", { role: "admin", expiresInS: 1 });
      w.advance(60);
      return { as: "late" };
    },
    ending: [1, /401.*\nThe token is wrong, expired or revoked: run `gh auth login`/],
  },
  "a token that may not read issues": {
    world: { settings: { private: true } },
    prepare: (w) => (w.user("narrow", { role: "admin", permissions: { contents: "write" } }), { as: "narrow" }),
    ending: [1, /not accessible.*\nGive the token .*issues/],
  },
  "a proxy's certificate": {
    skip: noOpenssl,
    async prepare(w, clone, t) {
      const proxy = https.createServer(await selfSigned(w)).listen(0, "127.0.0.1");
      t.after(() => proxy.close());
      await once(proxy, "listening");
      const url = `https://127.0.0.1:${proxy.address().port}`;
      return { env: { GITHUB_API_URL: url, GITHUB_GRAPHQL_URL: `${url}/graphql` } };
    },
    ending: [1, /certificate.*\nIf a proxy .*SSL_CERT_FILE/],
  },
  "no remote": {
    prepare: async (w, clone) => (await clone.git("remote", "remove", "origin"), { env: { GH_REPO: undefined } }),
    ending: [2, /no remote on GitHub\nGive `--repo OWNER\/NAME`/],
  },
  "an empty repository": {
    world: { empty: true },
    prepare: () => ({}),
    ending: [2, /is empty.*\nPush a first commit/],
  },
};

for (const [name, { world: options, prepare, ending, skip }] of Object.entries(TROUBLES)) {
  test(`${name} is one message, and nothing is written`, { skip }, async (t) => {
    const w = await world(t, options);
    const { clone, swarm } = await newcomer(w);
    const surroundings = await prepare(w, clone, t);
    for (const command of COMMANDS) {
      const { code, stdout, stderr } = await swarm(command, surroundings);
      assert.deepEqual([code, stdout], [ending[0], ""], `${command}: ${stderr}`);
      assert.match(stderr, /^error: .+\n.+\n$/, command);
      assert.match(stderr, ending[1], command);
    }
    assert.equal(await clone.git("status", "--porcelain"), "");
  });
}

test("a token that may only read is told what a claim needs", async (t) => {
  const w = await world(t);
  w.user("reader", { permissions: { contents: "read", issues: "read" } });
  const { code, stderr } = await w.swarm(["claim", w.ready(), "--agent", "a"], { as: "reader" });
  assert.equal(code, 1);
  assert.match(stderr, /^error: .+\nGive the token .*contents.*\n$/);
});

test("a configuration reads the same however it was saved, or the message names the cause", async (t) => {
  const w = await world(t);
  const { clone, swarm } = await newcomer(w);
  const text = '# Café\nstale_after = "2h"\n\n[scope]\ndefault_size = "S"\n';
  const staleAfter = async (bytes) => {
    await clone.commit({ ".github/swarm.toml": bytes });
    await clone.git("push", "--quiet");
    const { stdout, stderr } = await swarm(["claim", String(w.ready()), "--agent", "a", "--dry-run"]);
    return /stale after (\w+)/.exec(stdout)?.[1] ?? stderr;
  };
  for (const same of [text, `\ufeff${text}`, text.replaceAll("\n", " \r\n"), text.trim(), text.replace("2h", "2 H")]) {
    assert.equal(await staleAfter(same), "2h", JSON.stringify(same));
  }
  assert.match(await staleAfter(Buffer.from(`\ufeff${text}`, "utf16le")), /swarm\.toml.*save it as UTF-8/);
  assert.match(await staleAfter(text.replace("stale_after", "Stale-After")), /line 2: .*nearest is `stale_after`/);
  assert.match(await staleAfter(text.replace('"2h"', "“2h”")), /line 2: .*quote/);
  assert.match(await staleAfter(text.replace(" =", "\u00a0=")), /line 2: .*unusual space \(U\+00A0\)/);
  assert.match(await staleAfter(text.replace('"2h"', "120")), /line 2: .*"90m"/);
});

test("completions are printed for each shell, with no repository or token", async (t) => {
  const w = await world(t);
  for (const shell of ["bash", "zsh", "fish", "powershell"]) {
    const { code, stdout } = await w.swarm(["completions", shell], {
      env: { GH_TOKEN: undefined, GH_REPO: undefined },
    });
    assert.ok(code === 0 && /doctor/.test(stdout) && /probe/.test(stdout), shell);
  }
});

test("a closed pipe ends a command quietly", async (t) => {
  const w = await world(t);
  for (const command of ["status", "status --json", "completions bash", "--help"]) {
    const { child, done } = w.spawn(command);
    await once(child.stdout.destroy(), "close");
    const { code, stderr } = await done;
    assert.deepEqual([code, stderr], [0, ""], command);
  }
});
