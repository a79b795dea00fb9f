/** Issues, labels, comments, reactions and dependencies. */
import { association, requireWrite } from "../model/access.ts";
import { ApiError, found, oneOf, required } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import * as issues from "../model/issues.ts";
import { setState } from "../model/pulls.ts";
import type { Repository } from "../model/repository.ts";
import type { Comment, Entity, Issue, Label, Post, Reaction } from "../model/types.ts";
import { created, noContent, ok, page, type Call, type Reply, type Routes } from "./call.ts";
import { userJson } from "./repository.ts";

type LabelList = (string | { name: string })[];
type IssueBody = Partial<Omit<issues.IssueInput, "labels">> & {
  labels?: LabelList;
  state?: string;
  state_reason?: string;
};

const names = (labels: LabelList) => labels.map((label) => (typeof label === "string" ? label : label.name));
const labelsIn = (body: LabelList | { labels?: LabelList }) => names(Array.isArray(body) ? body : (body.labels ?? []));
const issueOf = ({ repo, params }: Call) => issues.findIssue(repo, params.issue_number);
const commentOf = ({ repo, params }: Call) => found(repo.comments.get(Number(params.comment_id)));
const labelOf = ({ repo, params }: Call) => found(issues.findLabel(repo, params.name));

export function postJson(repo: Repository, post: Post & Entity<string>) {
  return {
    id: post.id,
    node_id: post.nodeId,
    body: post.body,
    user: userJson(repo.hub, post.author),
    author_association: association(repo, post.author),
    created_at: iso(post.createdAt),
    updated_at: iso(post.updatedAt),
  };
}

function labelJson({ repo, id, nodeId, name, color, description }: Label) {
  const url = `${repo.apiUrl}/labels/${encodeURIComponent(name)}`;
  return { id, node_id: nodeId, url, name, color, description, default: false };
}

/** The fields that an issue and a pull request share. An empty body is null. */
export function threadJson(issue: Issue) {
  const assignees = issue.assignees.map((account) => userJson(issue.repo.hub, account));
  return {
    ...postJson(issue.repo, issue),
    body: issue.body || null,
    number: issue.number,
    title: issue.title,
    state: issue.state,
    locked: false,
    html_url: issues.issueUrl(issue),
    labels: issue.labels.map(labelJson),
    assignee: assignees[0] ?? null,
    assignees,
    closed_at: iso(issue.closedAt),
  };
}

export function issueJson(issue: Issue) {
  const { repo, number, blockedBy, blocking } = issue;
  const own = issues.isPull(issue)
    ? { draft: issue.draft, pull_request: { url: `${repo.apiUrl}/pulls/${number}`, merged_at: iso(issue.merge?.at) } }
    : {
        issue_dependencies_summary: {
          blocked_by: issues.countOpen(blockedBy),
          total_blocked_by: blockedBy.length,
          blocking: issues.countOpen(blocking),
          total_blocking: blocking.length,
        },
      };
  const url = `${repo.apiUrl}/issues/${number}`;
  return { ...threadJson(issue), url, state_reason: issue.stateReason, comments: issue.comments.length, ...own };
}

export function commentJson(comment: Comment) {
  const { issue } = comment;
  return {
    ...postJson(issue.repo, comment),
    url: `${issue.repo.apiUrl}/issues/comments/${comment.id}`,
    html_url: `${issues.issueUrl(issue)}#issuecomment-${comment.id}`,
    issue_url: `${issue.repo.apiUrl}/issues/${issue.number}`,
  };
}

function reactionJson({ hub }: Call, { id, nodeId, account, content, createdAt }: Reaction) {
  return { id, node_id: nodeId, user: userJson(hub, account), content, created_at: iso(createdAt) };
}

/** Pull requests are listed too, and an issue must have every label that is named. */
function listIssues(call: Call): Reply {
  const { state = "open", labels, since, sort = "created", direction, assignee, creator } = call.query;
  const assigned = ({ assignees }: Issue) =>
    assignee === "none" ? assignees.length === 0 : assignees.some(({ login }) => [login, "*"].includes(assignee ?? ""));
  const matching = call.repo.issues.filter(
    (issue) =>
      (state === "all" || issue.state === state) &&
      (!labels || labels.split(",").every((name) => issues.hasLabel(issue, name.trim()))) &&
      issues.isSince(issue.updatedAt, since) &&
      (!assignee || assigned(issue)) &&
      (!creator || issue.author.login === creator),
  );
  return page(call, issues.sortIssues(matching, sort, direction !== "asc"), issueJson);
}

export function patchIssue(issue: Issue, { token, body }: Call<IssueBody>): void {
  issues.editIssue(issue, token, body);
  if (body.labels) issues.setLabels(issue, token, names(body.labels));
  if (body.assignees) issues.setAssignees(issue, token, body.assignees);
  if (body.state) setState(issue, token, oneOf(body.state, ["open", "closed"], "state"), body.state_reason);
}

function changeLabels(call: Call, change: typeof issues.addLabels, labels: string[]): Reply {
  const issue = issueOf(call);
  change(issue, call.token, labels);
  return ok(issue.labels.map(labelJson));
}

function changeAssignees(call: Call<{ assignees?: string[] }>, adding: boolean) {
  const issue = issueOf(call);
  const { assignees: given = [] } = call.body;
  const others = issue.assignees.map(({ login }) => login).filter((login) => !given.includes(login));
  issues.setAssignees(issue, call.token, adding ? [...others, ...given] : others);
  return issueJson(issue);
}

function changeBlocker(call: Call, id: unknown, blocked: boolean) {
  const blocker = found(call.repo.issues.find((issue) => issue.id === Number(id)));
  issues.setBlocked(issueOf(call), call.token, blocker, blocked);
  return issueJson(issueOf(call));
}

function listComments(call: Call, comments: Comment[]): Reply {
  return page(
    call,
    comments.filter(({ updatedAt }) => issues.isSince(updatedAt, call.query.since)),
    commentJson,
  );
}

export const issueRoutes: Routes = {
  scopes: ["issues", "pull_requests"],
  handlers: {
    "GET /issues": listIssues,
    "POST /issues"({ repo, token, body }: Call<IssueBody>) {
      requireWrite(repo, token, "issues", "read");
      const input = { ...body, title: String(required(body.title, "title")), labels: labelsIn(body) };
      return created(issueJson(issues.createIssue(repo, token, input)));
    },
    "GET /issues/{issue_number}": (call) => ok(issueJson(issueOf(call))),
    "PATCH /issues/{issue_number}"(call: Call<IssueBody>) {
      patchIssue(issueOf(call), call);
      return ok(issueJson(issueOf(call)));
    },
    "POST /issues/{issue_number}/assignees": (call) => created(changeAssignees(call, true)),
    "DELETE /issues/{issue_number}/assignees": (call) => ok(changeAssignees(call, false)),

    "GET /issues/{issue_number}/labels": (call) => page(call, issueOf(call).labels, labelJson),
    "POST /issues/{issue_number}/labels": (call) => changeLabels(call, issues.addLabels, labelsIn(call.body)),
    "PUT /issues/{issue_number}/labels": (call) => changeLabels(call, issues.setLabels, labelsIn(call.body)),
    "DELETE /issues/{issue_number}/labels"(call) {
      issues.setLabels(issueOf(call), call.token, []);
      return noContent;
    },
    "DELETE /issues/{issue_number}/labels/{name*}"(call) {
      issues.requireOn(issueOf(call), call.token, "triage");
      if (!issues.hasLabel(issueOf(call), call.params.name)) throw new ApiError(404, "Label does not exist");
      return changeLabels(call, issues.removeLabels, [call.params.name]);
    },

    "GET /issues/comments"(call) {
      const { sort, direction } = call.query;
      const comments = [...call.repo.comments.values()];
      if (sort === "updated") comments.sort((a, b) => a.updatedAt - b.updatedAt);
      return listComments(call, sort && direction !== "asc" ? comments.reverse() : comments);
    },
    "GET /issues/{issue_number}/comments": (call) => listComments(call, issueOf(call).comments),
    "POST /issues/{issue_number}/comments": (call: Call<{ body?: string }>) =>
      created(commentJson(issues.addComment(issueOf(call), call.token, required(call.body.body, "body")))),
    "GET /issues/comments/{comment_id}": (call) => ok(commentJson(commentOf(call))),
    "PATCH /issues/comments/{comment_id}"(call: Call<{ body?: string }>) {
      issues.editComment(commentOf(call), call.token, required(call.body.body, "body"));
      return ok(commentJson(commentOf(call)));
    },
    "DELETE /issues/comments/{comment_id}"(call) {
      issues.deleteComment(commentOf(call), call.token);
      return noContent;
    },

    "GET /issues/{issue_number}/reactions": (call) =>
      page(call, issueOf(call).reactions, (reaction) => reactionJson(call, reaction)),
    "POST /issues/{issue_number}/reactions": (call: Call<{ content?: string }>) =>
      created(reactionJson(call, issues.react(issueOf(call), issueOf(call), call.token, call.body.content))),

    "GET /issues/{issue_number}/dependencies/blocked_by": (call) => page(call, issueOf(call).blockedBy, issueJson),
    "GET /issues/{issue_number}/dependencies/blocking": (call) => page(call, issueOf(call).blocking, issueJson),
    "POST /issues/{issue_number}/dependencies/blocked_by": (call: Call<{ issue_id?: number }>) =>
      created(changeBlocker(call, required(call.body.issue_id, "issue_id"), true)),
    "DELETE /issues/{issue_number}/dependencies/blocked_by/{issue_id}": (call) =>
      ok(changeBlocker(call, call.params.issue_id, false)),

    "GET /labels": (call) => page(call, [...call.repo.labels.values()], labelJson),
    "POST /labels"({ repo, token, body }: Call<issues.LabelInput>) {
      required(body.name, "name");
      return created(labelJson(issues.createLabel(repo, token, body)));
    },
    "GET /labels/{name*}": (call) => ok(labelJson(labelOf(call))),
    "PATCH /labels/{name*}"(call: Call<{ new_name?: string; color?: string; description?: string }>) {
      const { repo, token, body } = call;
      const label = labelOf(call);
      issues.requireLabelAdmin(repo, token);
      const { new_name: name = label.name, color = label.color, description = label.description } = body;
      repo.labels.delete(label.name.toLowerCase());
      repo.labels.set(name.toLowerCase(), Object.assign(label, { name, color, description }));
      return ok(labelJson(label));
    },
    "DELETE /labels/{name*}"(call) {
      issues.deleteLabel(labelOf(call), call.token);
      return noContent;
    },
  },
};
