/** Issues, labels, comments and timelines. */
import { NotSimulated } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { countOpen, hasLabel, isPull, isSince, issueUrl, sortIssues } from "../model/issues.ts";
import { closingIssues, pullCommits } from "../model/pulls.ts";
import type { Comment, Issue, Label, Pull, TimelineEvent } from "../model/types.ts";
import { objectView } from "./git.ts";
import { pullCommitView, pullFields, reviewView } from "./pulls.ts";
import { repositoryView } from "./query.ts";
import { actorView, connection, nodeFields, paged, pascalCase, postFields } from "./view.ts";
import type { Order, Paging, View } from "./view.ts";

type Criteria = { states?: string[]; labels?: string[] };
export type IssueFilter = Paging &
  Order &
  Criteria & {
    headRefName?: string;
    baseRefName?: string;
    filterBy?: Criteria & { since?: string; assignee?: string; createdBy?: string; viewerSubscribed?: boolean };
  };

const stateOf = (issue: Issue) =>
  isPull(issue) && issue.merge ? "MERGED" : issue.state === "open" ? "OPEN" : "CLOSED";

/** A list of labels matches an issue that has any one of them. */
export function issuesConnection(issues: Issue[], args: IssueFilter): View {
  const { states = args.states, labels = args.labels, since, assignee, createdBy, ...rest } = args.filterBy ?? {};
  const [unserved] = Object.entries(rest).filter(([, value]) => value);
  if (unserved) throw new NotSimulated(`IssueFilters.${unserved[0]}`);
  const matching = issues.filter(
    (issue) =>
      (!states || states.includes(stateOf(issue))) &&
      (!labels || labels.some((name) => hasLabel(issue, name))) &&
      isSince(issue.updatedAt, since) &&
      (!assignee || issue.assignees.some(({ login }) => assignee === "*" || login === assignee)) &&
      (!createdBy || issue.author.login === createdBy) &&
      (!args.headRefName || (issue as Pull).head === args.headRefName) &&
      (!args.baseRefName || (issue as Pull).base === args.baseRefName),
  );
  const { orderBy } = args;
  const ordered = orderBy ? sortIssues(matching, orderBy.field, orderBy.direction === "DESC") : matching;
  return connection(ordered, args, issueView);
}

export function labelView(label: Label): View {
  const { repo, name, color, description } = label;
  const bearers = (kind: Issue["kind"]) => (args: IssueFilter) =>
    issuesConnection(
      repo.issues.filter((issue) => issue.kind === kind && issue.labels.includes(label)),
      args,
    );
  return {
    ...nodeFields(label),
    name,
    color,
    description,
    issues: bearers("Issue"),
    pullRequests: bearers("PullRequest"),
  };
}

export function commentView(comment: Comment): View {
  const { issue } = comment;
  return {
    ...nodeFields(comment),
    ...postFields(issue.repo, comment),
    url: () => `${issueUrl(issue)}#issuecomment-${comment.id}`,
    issue: () => issueView(issue),
    pullRequest: () => (isPull(issue) ? issueView(issue) : null),
  };
}

function eventView(issue: Issue, event: TimelineEvent): View {
  const { repo } = issue;
  return {
    ...nodeFields(event),
    ...event.fields,
    actor: () => actorView(event.actor),
    createdAt: iso(event.createdAt),
    label: () => event.label && labelView(event.label),
    assignee: () => actorView(event.assignee),
    requestedReviewer: () => actorView(event.assignee),
    review: () => event.review && reviewView(event.review),
    beforeCommit: () => objectView(repo, event.before),
    afterCommit: () => objectView(repo, event.after),
    commit: () => objectView(repo, event.commit),
  };
}

function timelineConnection(
  issue: Issue,
  args: Paging & { itemTypes?: string[]; since?: string; skip?: number },
): View {
  const item = (kind: string, id: number | string, at: number, view: () => View) => ({ kind, id, at, view });
  const all = [
    ...issue.timeline.map((event) => item(event.kind, event.id, event.createdAt, () => eventView(issue, event))),
    ...issue.comments.map((comment) => item(comment.kind, comment.id, comment.createdAt, () => commentView(comment))),
  ];
  if (isPull(issue)) {
    for (const review of issue.reviews) {
      if (review.submittedAt) all.push(item(review.kind, review.id, review.submittedAt, () => reviewView(review)));
    }
    // A commit is placed by its own date, which its author controls.
    for (const { oid, committer } of pullCommits(issue)) {
      all.push(item("PullRequestCommit", oid, committer.at, () => pullCommitView(issue, oid)));
    }
  }
  const kinds = args.itemTypes?.map(pascalCase);
  const items = all
    .filter(({ kind, at }) => (!kinds || kinds.includes(kind)) && isSince(at, args.since))
    .sort((a, b) => a.at - b.at || Number(a.id) - Number(b.id) || 0)
    .slice(args.skip ?? 0);
  // `totalCount` ignores the filter.
  return { ...connection(items, args, ({ view }) => view()), totalCount: all.length, filteredCount: items.length };
}

function issueOnlyFields(issue: Issue): View {
  const { blockedBy, blocking } = issue;
  return {
    stateReason: issue.stateReason?.toUpperCase(),
    blockedBy: paged(() => blockedBy.toReversed(), issueView),
    blocking: paged(() => blocking.toReversed(), issueView),
    issueDependenciesSummary: () => ({
      blockedBy: countOpen(blockedBy),
      totalBlockedBy: blockedBy.length,
      blocking: countOpen(blocking),
      totalBlocking: blocking.length,
    }),
    closedByPullRequestsReferences(args: Paging & { includeClosedPrs: boolean }) {
      const pulls = issue.repo.issues
        .filter(isPull)
        .filter((pull) => args.includeClosedPrs || stateOf(pull) !== "CLOSED")
        .filter((pull) => closingIssues(pull).includes(issue));
      return connection(pulls, args, issueView);
    },
  };
}

export function issueView(issue: Issue): View {
  return {
    ...nodeFields(issue),
    ...postFields(issue.repo, issue),
    number: issue.number,
    title: issue.title,
    url: () => issueUrl(issue),
    state: stateOf(issue),
    closed: issue.state === "closed",
    closedAt: () => iso(issue.closedAt),
    locked: false,
    milestone: null,
    repository: () => repositoryView(issue.repo),
    labels: paged(() => issue.labels.toSorted((a, b) => a.id - b.id), labelView),
    assignees: paged(() => issue.assignees, actorView),
    comments(args: Paging & Order) {
      const sign = args.orderBy?.direction === "DESC" ? -1 : 1;
      const byUpdate = (a: Comment, b: Comment) => (a.updatedAt - b.updatedAt || a.id - b.id) * sign;
      return connection(args.orderBy ? issue.comments.toSorted(byUpdate) : issue.comments, args, commentView);
    },
    timelineItems: (args: Paging) => timelineConnection(issue, args),
    ...(isPull(issue) ? pullFields(issue) : issueOnlyFields(issue)),
  };
}
