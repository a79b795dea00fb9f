// The demo checks each step of its own story, so it only has to reach its end.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { ROOT } from "./support/world.ts";

test("the demo tells its whole story", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "tests/support/demo.ts"], {
    cwd: ROOT,
  });
  assert.match(stdout, /superseded: generation 1 does not hold #1[^]*5 merged/);
});
