// The manual: its commands work, its generated pages are current, and its links lead somewhere.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import { references } from "../scripts/references.js";
import { followGuide } from "./support/guide.ts";
import { ROOT, SWARM_BIN, world } from "./support/world.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8").replaceAll("\r\n", "\n");
const markdownIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

test("the commands of getting-started lead to a merged pull request", async (t) => {
  assert.match(await followGuide(t, SWARM_BIN), /^Swarm can work here\.$[^]*^No scratch ref is left\.$/m);
});

test("the reference pages are current", () => {
  for (const [path, text] of Object.entries(references(SWARM_BIN))) {
    assert.equal(read(path), text, `${path} is out of date; run \`npm run docs\``);
  }
});

test("every command's help has examples", () => {
  const commands = references(SWARM_BIN)["docs/cli.md"].split("\n## ").slice(1);
  assert.ok(commands.length > 15);
  for (const section of commands) assert.match(section, /^Examples:\n {2}\S/m);
});

test("the schema accepts a real configuration, and refuses a misspelled key", () => {
  const isValid = new Ajv().compile(JSON.parse(read("docs/swarm.schema.json")));
  assert.ok(isValid({ stale_after: "2h", run: { slots: 2 }, agents: { mine: { command: ["mine"] } } }));
  for (const wrong of [{ run: { slot: 2 } }, { run: { slots: 0 } }, { ci: "no" }]) assert.ok(!isValid(wrong));
});

test("the ledger record's fields are the documented ones", async (t) => {
  const w = await world(t);
  const issue = w.ready();
  await w.swarm(["claim", issue, "--agent", "a"]);
  const record = JSON.parse(w.message(`refs/swarm/issues/${issue}`).split("\n\n")[1]);
  const [section] = /### The ledger record[^]*?###/.exec(read("docs/how-it-works.md"));
  const documented = [...section.matchAll(/^\| (`.*?) \|/gm)].flatMap(([, names]) => names.match(/\w+/g));
  assert.deepEqual(documented.sort(), Object.keys(record).sort());
});

test("every link between pages has a target, and the README lists every page", () => {
  const anchors = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const page of [...markdownIn("."), ...markdownIn("docs")]) {
    const prose = read(page).replace(/^```[^]*?^```|`[^`\n]*`/gm, "");
    for (const [link, file, anchor] of prose.matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor)), `${page}: ${link}`);
    }
  }
  for (const page of markdownIn("docs")) assert.ok(read("README.md").includes(`(${page})`), `README.md lacks ${page}`);
});
