// A ref can read as it was before the latest transaction. Whatever a command makes of that, the refs stay in step.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { STALE_S, branch, claimIn, exits, record } from "./support/worker.js";
import { world } from "./support/world.ts";

const isRefWrite = ({ operation }) => operation === "UpdateRefs" || operation === "push";
const isRefRead = ({ method, path }) => method === "GET" && /\/git\/(ref|matching-refs)\//.test(path);
const sweep = (w) => w.swarm("reap", { as: "actions" });

/** Asserts that the issue has its one live ref, at the ledger's tip, or none if it is free. */
function assertInStep(w, n, message) {
  const { state, generation } = record(w, n);
  const live = state === "free" ? {} : { [`refs/swarm/live/${n}/${generation}`]: w.sha(`refs/swarm/issues/${n}`) };
  assert.deepEqual(w.refs(`refs/swarm/live/${n}/`), live, message);
}

async function submit(w, n) {
  w.commit(branch(n), { [`${n}.txt`]: "work" });
  return exits(await w.swarm(["submit", n, "--generation", 1, "--json"]), 0).json.pr;
}

/** Each brings a newly claimed issue to the point of its event, and gives the command that makes it. */
const EVENTS = {
  async push(w, n, clone) {
    await clone.commit({ [`${n}.txt`]: "work" });
    return () => clone.swarm(["push", n]);
  },
  async take(w, n) {
    w.review(await submit(w, n), "REQUEST_CHANGES");
    return () => w.swarm(["claim", n, "--agent", "b"]);
  },
  release: (w, n) => () => w.swarm(["release", n, "--generation", 1]),
  reap(w) {
    w.advance(STALE_S);
    return () => sweep(w);
  },
  finish(w, n) {
    w.close(n);
    return () => sweep(w);
  },
};

async function before(t, event) {
  const w = await world(t);
  const [n, clone] = [w.ready(), await w.clone()];
  await claimIn(clone, n);
  return { w, n, command: await EVENTS[event](w, n, clone) };
}

describe("a write that fails, and then a stale answer to each read of a ref in turn", { concurrency: 4 }, () => {
  for (const event of Object.keys(EVENTS)) {
    for (const land of [false, true]) {
      test(`${event}, which ${land ? "has" : "has not"} landed`, async (t) => {
        for (let skip = 0; ; skip++) {
          const { w, n, command } = await before(t, event);
          const failure = w.fault(isRefWrite, { status: 502, land });
          const stale = w.fault((request) => failure.hits > 0 && isRefRead(request), { stale: true }, { skip });
          await command();
          assertInStep(w, n, `stale read ${skip}`);
          if (stale.hits > 0) continue;
          assert.deepEqual([skip > 0, record(w, n).event], [true, event]);
          return;
        }
      });
    }
  }
});

describe("a live ref that a person has deleted", { concurrency: 4 }, () => {
  for (const event of Object.keys(EVENTS)) {
    test(`does not hold up a ${event}`, async (t) => {
      const { w, n, command } = await before(t, event);
      w.setRef(`refs/swarm/live/${n}/1`, null);
      exits(await command(), 0);
      assert.equal(record(w, n).event, event);
      assertInStep(w, n);
    });
  }
});

test("a live ref that has outlived its claim is deleted once it looks stale, and the labels follow", async (t) => {
  const { w, n, command } = await before(t, "release");
  const left = w.sha(`refs/swarm/issues/${n}`);
  w.label(n, "needs:design");
  exits(await command(), 0);
  w.setRef(`refs/swarm/live/${n}/1`, left);
  w.advance(STALE_S);
  exits(await sweep(w), 0);
  assertInStep(w, n);
  exits(await sweep(w), 0);
  assert.deepEqual([record(w, n).event, w.labels(n)], ["release", ["needs:design"]]);
});

test("a sweep that loses its race leaves the winner's live ref alone", async (t) => {
  const { w, n } = await before(t, "reap");
  w.intercept({ operation: "UpdateRefs", login: "github-actions[bot]" }, () => submit(w, n));
  // The worst case: every read of the live ref shows it as it was when the sweep listed it.
  w.fault({ path: `git/ref/swarm/live/${n}/` }, { stale: true }, { times: Infinity });
  exits(await sweep(w), 0);
  assert.equal(record(w, n).event, "submit");
  assertInStep(w, n);
});
