/** Follows docs/getting-started.md, by running its `sh` blocks as they are written. */
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CI, newcomer } from "./newcomer.ts";
import { ROOT, world } from "./world.ts";

const STAND_INS = {
  // It does the guide's task, and approves what it is asked to review.
  claude: `case "$1 $(cat)" in
    --help*) ;;
    *VERDICT:*) echo "VERDICT: approve" ;;
    *"Create hello.txt"*) echo hello > hello.txt ;;
  esac`,
  // gh issue create --title T --body B
  gh: `exec "${process.execPath}" -e '
    const { GITHUB_API_URL, GH_TOKEN } = process.env, [, repo, title, body] = process.argv;
    const headers = { authorization: "Bearer " + GH_TOKEN };
    fetch(GITHUB_API_URL + "/repos/" + repo + "/issues", { method: "POST", headers, body: JSON.stringify({ title, body }) });
  ' acme/widgets "$4" "$6"`,
};

/** Resolves to all that the commands printed, once the guide's issue is merged. */
export async function followGuide(t: Parameters<typeof world>[0], binary: string): Promise<string> {
  const files = { ".github/workflows/ci.yml": CI };
  const w = await world(t, { files, defaultBranch: "trunk", switches: { activityLagS: 0 } });
  w.on("pull_opened", ({ number }) => setImmediate(() => w.check(Number(number), "test")));
  const { clone, PATH } = await newcomer(w, STAND_INS);
  symlinkSync(binary, join(PATH, "swarm"));

  const guide = readFileSync(join(ROOT, "docs/getting-started.md"), "utf8");
  const script = [...guide.matchAll(/^```sh\n([^]*?)^```/gm)].map(([, commands]) => commands).join("");
  const options = { cwd: clone.dir, as: "maintainer", env: { PATH, GH_REPO: undefined } };
  const { code, stdout, stderr } = await w.run(join(PATH, "sh"), ["-exc", `exec 2>&1\n${script}`], options);

  assert.equal(code, 0, stdout + stderr);
  assert.equal(w.file("trunk", "hello.txt"), "hello\n", stdout);
  assert.match(stdout, /Merged in the last 24h \(1\)\n +#1 +Add a greeting +PR #2/);
  return stdout;
}
