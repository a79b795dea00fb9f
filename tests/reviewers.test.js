// Whose review counts: people, bots through their profiles, and the legs that the configuration lists.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { REPOSITORIES, plain, submitted } from "./support/review.ts";

const CODEX = "chatgpt-codex-connector[bot]";
const CODERABBIT = "coderabbitai[bot]";
const COPILOT = "copilot-pull-request-reviewer[bot]";
const PATH = "src/task1.py";

const inline = (body, more) => [{ path: PATH, line: 1, body, ...more }];
const badge = (level, words) => inline(`**<sub>![P${level} Badge](https://example.com/b)</sub> ${words}**`);
const cleanAt = (sha) =>
  `Codex Review: Didn't find any major issues.\r\n\r\n**Reviewed commit:** \`${sha.slice(0, 10)}\``;
const requests = (w, s, text) => w.comments(s.pr).filter((body) => body === text).length;

async function reviewedBy(t, ...legs) {
  const w = await plain(t, `reviewers = ${JSON.stringify(legs)}`);
  return [w, await submitted(w)];
}

for (const [name, repository] of Object.entries(REPOSITORIES)) {
  test(`${name}: a bot blocks, is asked again after the amend, and passes it in a comment`, async (t) => {
    const w = await repository(t, 'reviewers = ["codex"]');
    const s = await submitted(w);
    const first = s.head;
    w.review(s.pr, "COMMENT", { as: CODEX, comments: badge(1, "Bound the loop") });
    await s.expect("shut", "needs-amend", 1);
    await s.work({ "src/bound.py": "bound = 3\n" });
    // GitHub now shows the comment on the new head.
    assert.equal((await w.rest(`GET /pulls/${s.pr}/comments`)).json[0].commit_id, s.head);
    await s.expect("shut", "needs-review", 1);
    assert.equal(requests(w, s, "@codex review"), 2);

    w.review(s.pr, "APPROVE");
    w.comment(s.pr, cleanAt(first), { as: CODEX });
    await s.expect("shut", "needs-review", 1);
    w.comment(s.pr, cleanAt(s.head), { as: CODEX });
    await s.expect("open", "needs-merge", 1);
    await s.must("merge");
  });
}

describe("people", () => {
  test("replies, pending reviews, comments, outsiders and unconfigured bots count for nothing", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    const remark = w.review(s.pr, "COMMENT", { comments: inline("Why?") });
    w.reply(remark, "Fine.", { as: "maintainer" });
    w.review(s.pr, "PENDING", { comments: inline("Not sent yet") });
    w.review(s.pr, "APPROVE", { as: "outsider" });
    w.review(s.pr, "REQUEST_CHANGES", { as: "outsider" });
    w.review(s.pr, "APPROVE", { as: CODERABBIT });
    w.review(s.pr, "COMMENT", { as: CODEX, comments: badge(0, "Leak") });
    await s.expect("shut", "needs-review");
  });

  test("a deleted user's approval is nobody's", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.comment(s.pr, "Hello", { as: "reviewer" });
    w.review(s.pr, "APPROVE").author.deleted = true;
    await s.expect("shut", "needs-review");
  });

  test("a block on a later page of reviews is found", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "APPROVE", { as: "maintainer" });
    for (let remark = 0; remark < 130; remark += 1) w.review(s.pr, "COMMENT");
    w.review(s.pr, "REQUEST_CHANGES");
    await s.expect("shut", "needs-amend", 1);
  });

  test("risk:high takes two reviewers", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.label(s.issue, "risk:high");
    w.review(s.pr, "APPROVE");
    w.review(s.pr, "APPROVE");
    await s.expect("shut", "needs-review");
    w.review(s.pr, "APPROVE", { as: "maintainer" });
    await s.expect("open", "needs-merge");
  });

  test("a change under .github/ takes a person, and cannot change its own rules", async (t) => {
    const w = await plain(t, 'reviewers = ["codex"]');
    const s = await submitted(w, { files: { ".github/swarm.toml": "reviewers = []\n" } });
    w.comment(s.pr, cleanAt(s.head), { as: CODEX });
    await s.expect("shut", null);
    assert.match(s.standing[0], /waiting for a person/);
    w.review(s.pr, "APPROVE");
    await s.expect("open", "needs-merge");
  });
});

describe("bots", () => {
  test("findings below the floor are listed, owe nothing, and summon nobody", async (t) => {
    const [w, s] = await reviewedBy(t, "codex");
    w.review(s.pr, "COMMENT", { as: CODEX, comments: badge(2, "Ask @coderabbitai about the name") });
    await s.expect("open", "needs-merge");
    assert.match(s.standing[0], /1 finding below the floor[^]*about the name/);
    assert.doesNotMatch(s.standing[0], /@\w/);
    assert.equal(w.repo.issues.length, 2);
  });

  test("a bot's reply on the new head is no second round", async (t) => {
    const [w, s] = await reviewedBy(t, "codex");
    const review = w.review(s.pr, "COMMENT", { as: CODEX, comments: badge(1, "Bound the loop") });
    await s.work();
    w.reply(review, "Thanks.", { as: CODEX });
    await s.expect("shut", "needs-review", 1);
  });

  test("a green status from a bot that is out of quota is no review, and it is asked 3 more times", async (t) => {
    const [w, s] = await reviewedBy(t, "coderabbit");
    w.status(s.pr, "CodeRabbit", "success", { as: CODERABBIT, description: "Review completed" });
    w.comment(s.pr, "> ## Review limit reached", { as: CODERABBIT });
    await s.expect("shut", "needs-review");
    const asked = [];
    for (const minutes of [10, 11, 30, 12, 81, 170]) {
      w.advance(minutes * 60);
      for (const command of minutes % 2 ? ["reap", "triage"] : ["triage", "reap"]) {
        assert.equal((await w.swarm(command)).code, 0);
      }
      asked.push(requests(w, s, "@coderabbitai review"));
    }
    assert.deepEqual(asked, [1, 2, 2, 3, 4, 4]);
    w.advance(3600);
    await s.expect("shut", "human");
    assert.match(s.handoffs[0], /review from coderabbit/);
  });

  test("a reviewer that GitHub refuses does not keep another bot from being asked", async (t) => {
    const [w, s] = await reviewedBy(t, "copilot", "codex");
    w.advance(21 * 60);
    const refusal = w.fault({ path: "/requested_reviewers" }, { status: 422 });
    assert.deepEqual([(await w.swarm("reap")).code, refusal.hits, requests(w, s, "@codex review")], [1, 1, 2]);
  });

  test("a bot with nothing to review has met its leg", async (t) => {
    const [w, s] = await reviewedBy(t, "copilot");
    w.review(s.pr, "COMMENT", { as: COPILOT, body: "Copilot wasn't able to review any files in this pull request." });
    await s.expect("open", "needs-merge");
  });

  test("a severity that GitHub keeps outside the text is read", async (t) => {
    const [w, s] = await reviewedBy(t, "copilot");
    w.review(s.pr, "COMMENT", { as: COPILOT, comments: inline("Rename it", { severity: "LOW" }) });
    await s.expect("open", "needs-merge");
    w.review(s.pr, "COMMENT", { as: COPILOT, comments: inline("It leaks", { severity: "HIGH" }) });
    await s.expect("shut", "needs-amend", 1);
  });

  test("a clean result in a check counts, and is not CI", async (t) => {
    const w = await plain(t, 'reviewers = ["claude"]');
    const s = await submitted(w, { ci: false });
    const output = { title: "Done", summary: "None", text: '<!-- bughunter-severity: {"normal":0,"nit":0} -->' };
    w.check(s.pr, "Claude Code Review", "neutral", { as: "claude[bot]", output });
    await s.expect("shut", null);
    w.check(s.pr, "ci");
    await s.expect("open", "needs-merge");
  });

  test("a pass that somebody else wrote, or edited in, does not count", async (t) => {
    const [w, s] = await reviewedBy(t, "codex");
    w.user("chatgpt-codex-connector");
    w.comment(s.pr, cleanAt(s.head), { as: "chatgpt-codex-connector" });
    w.editComment(w.comment(s.pr, "Working on it", { as: CODEX }), cleanAt(s.head), { as: "agent" });
    await s.expect("shut", "needs-review");
  });

  test("a bot that has no preset is described in the configuration", async (t) => {
    const w = await plain(
      t,
      `reviewers = ["acme", "person"]
      [profiles.acme]
      login = "acme-review[bot]"
      severities = [{ name = "high", pattern = '^HIGH:' }, { name = "low", pattern = '^LOW:' }]
      floor = "high"
      clean = "all good"
      commit = 'at ([0-9a-f]{7,})'
      request = "/acme review"`,
    );
    const s = await submitted(w);
    assert.equal(requests(w, s, "/acme review"), 1);
    w.comment(s.pr, `All good at ${s.head}`, { as: "acme-review[bot]" });
    await s.expect("shut", "needs-review");
    w.review(s.pr, "APPROVE");
    await s.expect("open", "needs-merge");
    w.review(s.pr, "COMMENT", { as: "acme-review[bot]", comments: inline("A label that it never used before") });
    await s.expect("shut", "needs-amend", 1);
  });
});
