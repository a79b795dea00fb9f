/** Issues, and what pull requests share with them: labels, assignees, comments, reactions and the timeline. */
import { canWrite, hasRole, requireWrite } from "./access.ts";
import { ApiError, found, invalid, oneOf } from "./errors.ts";
import type { Repository } from "./repository.ts";
import type { Account, Comment, Issue, Label, Post, Pull, Reaction, Role, TimelineEvent, Token } from "./types.ts";

const MAX_BODY = 65_536;
const MAX_TITLE = 256;
export const REACTIONS = {
  "+1": "THUMBS_UP",
  "-1": "THUMBS_DOWN",
  laugh: "LAUGH",
  confused: "CONFUSED",
  heart: "HEART",
  hooray: "HOORAY",
  rocket: "ROCKET",
  eyes: "EYES",
} as Record<string, string>;

export const isPull = (issue: Issue): issue is Pull => issue.kind === "PullRequest";
export const issueUrl = (issue: Issue): string =>
  `${issue.repo.htmlUrl}/${isPull(issue) ? "pull" : "issues"}/${issue.number}`;

export function requireOn(issue: Issue, token: Token, least: Role): void {
  requireWrite(issue.repo, token, isPull(issue) ? "pull_requests" : "issues", least);
}

/** Authors may change their own posts; for anyone else it takes the role `least`. */
export function requireAuthorOr(issue: Issue, post: Post, token: Token, least: Role): void {
  requireOn(issue, token, post.author === token.account ? "read" : least);
}

export function findIssue(repo: Repository, number: number | string): Issue {
  return found(repo.issues[Number(number) - 1]);
}

function checkBody(body: string): void {
  if (body.length > MAX_BODY && [...body].length > MAX_BODY) {
    throw invalid("Issue", `Body is too long (maximum is ${MAX_BODY} characters)`, "body");
  }
}

function checkTitle(title: string): void {
  if (!title.trim()) throw invalid("Issue", "Title can't be blank", "title", "missing_field");
  if ([...title].length > MAX_TITLE) {
    throw invalid("Issue", `Title is too long (maximum is ${MAX_TITLE} characters)`, "title");
  }
}

export function newPost(repo: Repository, author: Account, body: string): Post {
  checkBody(body);
  const now = repo.hub.now();
  return { author, body, createdAt: now, updatedAt: now, edits: [], reactions: [] };
}

/** Returns whether the text changed. */
export function editPost(repo: Repository, post: Post, editor: Account, body: string): boolean {
  checkBody(body);
  if (body === post.body) return false;
  post.body = body;
  post.updatedAt = repo.hub.now();
  post.edits.push({ editor, at: post.updatedAt, body });
  return true;
}

/** Marks the issue as updated, and records why. */
export function touch(issue: Issue, actor: Account, type: string, details: Record<string, unknown> = {}): void {
  issue.updatedAt = issue.repo.hub.now();
  issue.repo.hub.record(type, issue.repo, actor, { number: issue.number, ...details });
}

export function addEvent(issue: Issue, kind: TimelineEvent["kind"], actor: Account, more: Partial<TimelineEvent> = {}) {
  const { hub } = issue.repo;
  issue.timeline.push(hub.create<TimelineEvent>(kind, { actor, createdAt: hub.now(), ...more }));
}

/** Files a new issue or pull request under the next number. */
export function fileIssue(repo: Repository, author: Account, kind: Issue["kind"], title: string, body: string): Issue {
  checkTitle(title);
  const issue = repo.hub.create<Issue>(kind, {
    ...newPost(repo, author, body),
    repo,
    number: repo.issues.length + 1,
    title,
    state: "open",
    stateReason: null,
    closedAt: null,
    labels: [],
    assignees: [],
    comments: [],
    timeline: [],
    blockedBy: [],
    blocking: [],
  });
  repo.issues.push(issue);
  return issue;
}

export type IssueInput = { title: string; body?: string | null; labels?: string[]; assignees?: string[] };

export function createIssue(repo: Repository, token: Token, input: IssueInput): Issue {
  requireWrite(repo, token, "issues", "read");
  const issue = fileIssue(repo, token.account, "Issue", input.title, input.body ?? "");
  touch(issue, token.account, "issue_opened", { title: issue.title, body: issue.body });
  // GitHub silently drops these from somebody who may not set them.
  if (canWrite(repo, token, "issues", "triage")) {
    addLabels(issue, token, input.labels ?? []);
    setAssignees(issue, token, input.assignees ?? []);
  }
  return issue;
}

export function editIssue(issue: Issue, token: Token, { title, body }: { title?: string; body?: string | null }) {
  if (title == null && body === undefined) return;
  requireAuthorOr(issue, issue, token, "write");
  if (title != null) checkTitle(title);
  let changed = body !== undefined && editPost(issue.repo, issue, token.account, body ?? "");
  if (title != null && title !== issue.title) {
    // A rename is a timeline event and leaves `lastEditedAt` alone.
    const fields = { previousTitle: issue.title, currentTitle: title };
    addEvent(issue, "RenamedTitleEvent", token.account, { fields });
    issue.title = title;
    changed = true;
  }
  if (changed) touch(issue, token.account, "edited", { title: issue.title, body: issue.body });
}

/** Opens or closes with no permission check. */
export function markState(issue: Issue, actor: Account, state: Issue["state"], reason?: string | null): void {
  if (issue.state === state) return;
  const closing = state === "closed";
  issue.state = state;
  issue.closedAt = closing ? issue.repo.hub.now() : null;
  issue.stateReason = isPull(issue) ? null : closing ? (reason ?? "completed") : "reopened";
  const fields = { stateReason: issue.stateReason?.toUpperCase() ?? null };
  addEvent(issue, closing ? "ClosedEvent" : "ReopenedEvent", actor, { fields });
  touch(issue, actor, closing ? "closed" : "reopened", { reason: issue.stateReason });
}

export type LabelInput = { name: string; color?: string; description?: string | null };

export const findLabel = (repo: Repository, name: string): Label | undefined => repo.labels.get(name.toLowerCase());

function defineLabel(repo: Repository, actor: Account, input: LabelInput): Label {
  const { name, color = "ededed", description = null } = input;
  if (findLabel(repo, name)) throw invalid("Label", "Name has already been taken", "name", "already_exists");
  if (!name.trim() || name.length > 50) throw invalid("Label", "Name is invalid", "name", "invalid");
  if (!/^[0-9a-f]{6}$/i.test(color)) throw invalid("Label", "Color is invalid", "color", "invalid");
  if ((description ?? "").length > 100) {
    throw invalid("Label", "description is too long (maximum is 100 characters)", "description");
  }
  const label = repo.hub.create<Label>("Label", { repo, name, color, description });
  repo.labels.set(name.toLowerCase(), label);
  repo.hub.record("label_created", repo, actor, { label: name });
  return label;
}

export function requireLabelAdmin(repo: Repository, token: Token): void {
  if (!canWrite(repo, token, "pull_requests")) requireWrite(repo, token, "issues");
}

export function createLabel(repo: Repository, token: Token, input: LabelInput): Label {
  requireLabelAdmin(repo, token);
  return defineLabel(repo, token.account, input);
}

export function deleteLabel(label: Label, token: Token): void {
  const { repo } = label;
  requireLabelAdmin(repo, token);
  for (const issue of repo.issues) if (issue.labels.includes(label)) removeLabels(issue, token, [label.name]);
  repo.labels.delete(label.name.toLowerCase());
  repo.hub.nodes.delete(label.nodeId);
}

/** Names match without regard to case, and unknown ones are created. */
export function addLabels(issue: Issue, token: Token, names: string[]): void {
  requireOn(issue, token, "triage");
  for (const name of names) {
    const label = findLabel(issue.repo, name) ?? defineLabel(issue.repo, token.account, { name });
    if (issue.labels.includes(label)) continue;
    issue.labels.push(label);
    addEvent(issue, "LabeledEvent", token.account, { label });
    touch(issue, token.account, "labeled", { label: label.name });
  }
}

export function removeLabels(issue: Issue, token: Token, names: string[]): void {
  requireOn(issue, token, "triage");
  for (const label of names.map((name) => findLabel(issue.repo, name))) {
    if (!label || !issue.labels.includes(label)) continue;
    issue.labels = issue.labels.filter((other) => other !== label);
    addEvent(issue, "UnlabeledEvent", token.account, { label });
    touch(issue, token.account, "unlabeled", { label: label.name });
  }
}

export function setLabels(issue: Issue, token: Token, names: string[]): void {
  const kept = names.map((name) => findLabel(issue.repo, name));
  const dropped = issue.labels.filter((label) => !kept.includes(label)).map((label) => label.name);
  removeLabels(issue, token, dropped);
  addLabels(issue, token, names);
}

export function hasLabel(issue: Issue, name: string): boolean {
  return issue.labels.some((label) => label.name.toLowerCase() === name.toLowerCase());
}

/** A login that cannot be assigned is silently ignored. */
export function setAssignees(issue: Issue, token: Token, logins: string[]): void {
  requireOn(issue, token, "triage");
  const { repo } = issue;
  const before = issue.assignees;
  issue.assignees = [...new Set(logins.flatMap((login) => repo.hub.accounts.get(login.toLowerCase()) ?? []))].filter(
    (account) => hasRole(repo, account, "triage") || issue.comments.some(({ author }) => author === account),
  );
  for (const assignee of new Set([...before, ...issue.assignees])) {
    const assigned = issue.assignees.includes(assignee);
    if (assigned === before.includes(assignee)) continue;
    addEvent(issue, assigned ? "AssignedEvent" : "UnassignedEvent", token.account, { assignee });
    touch(issue, token.account, assigned ? "assigned" : "unassigned", { assignee: assignee.login });
  }
}

export function addComment(issue: Issue, token: Token, body: string): Comment {
  requireOn(issue, token, "read");
  if (!body.trim()) throw invalid("IssueComment", "Body cannot be blank", "body");
  const { repo } = issue;
  const comment = repo.hub.create<Comment>("IssueComment", { ...newPost(repo, token.account, body), issue });
  issue.comments.push(comment);
  repo.comments.set(comment.id, comment);
  touch(issue, token.account, "comment", { id: comment.id, body });
  return comment;
}

export function editComment(comment: Comment, token: Token, body: string): void {
  requireAuthorOr(comment.issue, comment, token, "write");
  if (editPost(comment.issue.repo, comment, token.account, body)) {
    touch(comment.issue, token.account, "comment_edited", { id: comment.id, body });
  }
}

export function deleteComment(comment: Comment, token: Token): void {
  const { issue } = comment;
  requireAuthorOr(issue, comment, token, "write");
  issue.comments = issue.comments.filter((other) => other !== comment);
  issue.repo.comments.delete(comment.id);
  issue.repo.hub.nodes.delete(comment.nodeId);
  touch(issue, token.account, "comment_deleted", { id: comment.id, body: comment.body });
}

export function react(issue: Issue, post: Post, token: Token, name?: string): Reaction {
  requireOn(issue, token, "read");
  const { hub } = issue.repo;
  const { account } = token;
  const content = oneOf(name, Object.keys(REACTIONS), "content");
  const existing = post.reactions.find((old) => old.account === account && old.content === content);
  if (existing) return existing;
  const reaction = hub.create<Reaction>("Reaction", { account, content, createdAt: hub.now() });
  post.reactions.push(reaction);
  hub.record("reaction", issue.repo, account, { number: issue.number, content });
  return reaction;
}

export function setBlocked(issue: Issue, token: Token, blocker: Issue, blocked: boolean): void {
  requireOn(issue, token, "triage");
  if (blocked && (blocker === issue || issue.blockedBy.includes(blocker))) {
    throw new ApiError(422, "Validation failed: Target issue has already been taken");
  }
  issue.blockedBy = blocked ? [...issue.blockedBy, blocker] : issue.blockedBy.filter((other) => other !== blocker);
  blocker.blocking = blocked ? [...blocker.blocking, issue] : blocker.blocking.filter((other) => other !== issue);
  touch(issue, token.account, blocked ? "blocked" : "unblocked", { blocker: blocker.number });
}

export const countOpen = (issues: Issue[]): number => issues.filter(({ state }) => state === "open").length;

/** Sorts a copy by a field that both APIs know under some spelling of created, updated or comments. */
export function sortIssues<T extends Issue>(issues: T[], field: string, descending: boolean): T[] {
  const key = (issue: T) =>
    /^updated/i.test(field) ? issue.updatedAt : /^comments/i.test(field) ? issue.comments.length : issue.number;
  return issues.toSorted((a, b) => (key(a) - key(b) || a.number - b.number) * (descending ? -1 : 1));
}

/** Whether a time, cut to the whole second that GitHub shows, is at or after an ISO date. */
export const isSince = (at: number, since?: string | null): boolean => !since || at - (at % 1000) >= Date.parse(since);
