/** The events that GitHub would send for what happens in the simulator, with the fields that our workflows read. */
import type { Change } from "../tests/github/model/types.ts";
import { pullJson } from "../tests/github/rest/pulls.ts";
import type { World } from "../tests/support/world.ts";

export type Webhook = { name: string; actor: string; payload: Record<string, unknown> & { action?: string } };

/** What `GITHUB_TOKEN` does starts no workflow. */
const WORKFLOW_LOGIN = "github-actions[bot]";

export function webhookFor(w: World, change: Change): Webhook | undefined {
  const { type, actor, label, body, sha, context, state, before, after } = change;
  if (actor === WORKFLOW_LOGIN) return undefined;
  const number = Number(change.number);
  const hook = (name: string, payload: Webhook["payload"]) => ({
    name,
    actor,
    payload: { sender: { login: actor }, ...payload },
  });
  const isPull = () => "headOid" in w.get(number);
  const pull = (action: string) => ({ action, number, pull_request: pullJson(w.getPull(number)) });
  const issue = (action: string) => {
    const labels = w.labels(number).map((name) => ({ name }));
    return { action, issue: { number, labels, state: w.get(number).state, ...(isPull() && { pull_request: {} }) } };
  };
  switch (type) {
    case "pull_opened":
      return hook("pull_request", pull("opened"));
    case "pull_head":
      return hook("pull_request", { ...pull("synchronize"), before, after });
    case "merged":
      return hook("pull_request", pull("closed"));
    case "review":
      return hook("pull_request_review", { ...pull("submitted"), review: { body, author_association: "MEMBER" } });
    case "comment":
    case "comment_edited":
    case "comment_deleted":
      return hook("issue_comment", {
        ...issue(type.split("_")[1] ?? "created"),
        comment: { body, author_association: "MEMBER" },
      });
    case "labeled":
    case "unlabeled":
    case "edited":
    case "closed":
    case "reopened":
      if (type === "closed" && isPull() && w.getPull(number).merge) return undefined;
      return isPull() ? hook("pull_request", pull(type)) : hook("issues", { ...issue(type), label: { name: label } });
    case "status": {
      const tips = Object.entries(w.refs("refs/heads/")).filter(([, tip]) => tip === sha);
      return hook("status", {
        sha,
        context,
        state,
        branches: tips.map(([ref]) => ({ name: ref.replace("refs/heads/", "") })),
      });
    }
    default:
      return undefined;
  }
}

/** The end of a workflow's run on a commit. */
export function workflowRun(w: World, name: string, branch: string, sha: string): Webhook {
  const run = {
    name,
    head_branch: branch,
    head_sha: sha,
    head_repository: { full_name: w.repo.fullName },
    actor: { login: "agent" },
  };
  return { name: "workflow_run", actor: "agent", payload: { action: "completed", workflow_run: run } };
}
