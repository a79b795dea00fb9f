/** Pull requests, reviews and the merge queue. */
import { HEADS } from "../git/ref-table.ts";
import { hasRole } from "../model/access.ts";
import { iso } from "../model/hub.ts";
import { issueUrl } from "../model/issues.ts";
import { mergeState, mergeable, queueEntry, queueRule } from "../model/merging.ts";
import { closingIssues, pullCommits, pullFiles, sumOf } from "../model/pulls.ts";
import type { Repository } from "../model/repository.ts";
import { commentsOf, isVisible, opinions, reviewDecision } from "../model/reviews.ts";
import { rulesFor } from "../model/rules.ts";
import type { Pull, QueueEntry, Review, ReviewComment } from "../model/types.ts";
import { commitCheckFields } from "./checks.ts";
import { objectView, refView } from "./git.ts";
import { issueView } from "./issues.ts";
import { repositoryView } from "./query.ts";
import { actorView, connection, nodeFields, paged, postFields, type Context, type Paging, type View } from "./view.ts";

const COPILOT = "copilot-pull-request-reviewer[bot]";
const MAX_LISTED_COMMITS = 250;

export function reviewCommentView(comment: ReviewComment): View {
  const { review, replyTo } = comment;
  const { pull } = review;
  return {
    ...nodeFields(comment),
    ...postFields(pull.repo, comment),
    url: () => `${issueUrl(pull)}#discussion_r${comment.id}`,
    path: comment.path,
    line: comment.line,
    originalLine: comment.originalLine,
    startLine: null,
    originalStartLine: null,
    subjectType: comment.originalLine === null ? "FILE" : "LINE",
    outdated: comment.outdated,
    state: review.state === "PENDING" ? "PENDING" : "SUBMITTED",
    isCopilotCodeReview: comment.author.login === COPILOT,
    copilotCodeReviewSeverity: comment.severity,
    commit: () => objectView(pull.repo, comment.commit),
    originalCommit: () => objectView(pull.repo, comment.originalCommit),
    replyTo: () => replyTo && reviewCommentView(replyTo),
    pullRequestReview: () => reviewView(review),
    pullRequest: () => issueView(pull),
  };
}

export function reviewView(review: Review): View {
  const { pull } = review;
  return {
    ...nodeFields(review),
    ...postFields(pull.repo, review),
    url: () => `${issueUrl(pull)}#pullrequestreview-${review.id}`,
    state: review.state,
    submittedAt: iso(review.submittedAt),
    commit: () => objectView(pull.repo, review.commit),
    authorCanPushToRepository: hasRole(pull.repo, review.author, "write"),
    isCopilotCodeReview: review.author.login === COPILOT,
    comments: paged(() => commentsOf(review), reviewCommentView),
    pullRequest: () => issueView(pull),
  };
}

export function threadView(root: ReviewComment): View {
  const { reviewComments } = root.review.pull;
  return {
    __typename: "PullRequestReviewThread",
    id: `Thread:${root.nodeId}`,
    path: root.path,
    line: root.line,
    originalLine: root.originalLine,
    isOutdated: root.outdated,
    isResolved: root.resolvedBy !== undefined,
    resolvedBy: () => actorView(root.resolvedBy),
    comments: paged(() => reviewComments.filter((comment) => (comment.replyTo ?? comment) === root), reviewCommentView),
  };
}

export function queueEntryView(entry: QueueEntry): View {
  const { pull, group } = entry;
  return {
    ...nodeFields(entry),
    position: pull.repo.queue.indexOf(entry) + 1,
    state: group ? "AWAITING_CHECKS" : "QUEUED",
    enqueuedAt: iso(entry.at),
    enqueuer: () => actorView(entry.token.account),
    baseCommit: () => objectView(pull.repo, group?.base),
    headCommit: () => objectView(pull.repo, group?.oid),
    pullRequest: () => issueView(pull),
  };
}

export function mergeQueueView(repo: Repository, branch: string): View | null {
  const rule = queueRule(repo, branch);
  if (!rule) return null;
  return {
    id: `MergeQueue:${repo.nodeId}:${branch}`,
    url: `${repo.htmlUrl}/queue/${branch}`,
    configuration: { mergeMethod: rule.parameters?.merge_method },
    entries: paged(() => repo.queue.filter(({ pull }) => pull.base === branch), queueEntryView),
  };
}

export function pullCommitView(pull: Pull, oid: string): View {
  return {
    __typename: "PullRequestCommit",
    id: `PullRequestCommit:${pull.nodeId}:${oid}`,
    commit: () => objectView(pull.repo, oid),
  };
}

function reviewFields(pull: Pull): View {
  const { repo } = pull;
  const submitted = () => pull.reviews.filter(({ state }) => state !== "PENDING");
  return {
    reviewDecision: () => reviewDecision(pull, rulesFor(repo, pull.base)),
    reviews(args: Paging & { states?: string[]; author?: string }, { token }: Context) {
      const reviews = pull.reviews
        .filter((review) => isVisible(review, token) && (args.states?.includes(review.state) ?? true))
        .filter(({ author }) => !args.author || author.login === args.author);
      return connection(reviews, args, reviewView);
    },
    latestReviews: paged(() => [...new Map(submitted().map((each) => [each.author, each])).values()], reviewView),
    latestOpinionatedReviews(args: Paging & { writersOnly: boolean }) {
      const reviews = opinions(pull).filter(({ author }) => !args.writersOnly || hasRole(repo, author, "write"));
      return connection(reviews, args, reviewView);
    },
    reviewThreads(paging: Paging, { token }: Context) {
      const roots = pull.reviewComments.filter(({ replyTo, review }) => !replyTo && isVisible(review, token));
      return connection(roots, paging, threadView);
    },
    reviewRequests: paged(
      () => pull.requestedReviewers,
      (account) => ({ asCodeOwner: false, requestedReviewer: actorView(account) }),
    ),
  };
}

function mergeFields(pull: Pull): View {
  const { repo, merge, autoMerge } = pull;
  const entry = queueEntry(pull);
  return {
    mergeable: () => mergeable(pull),
    mergeStateStatus: () => mergeState(pull),
    merged: merge !== undefined,
    mergedAt: iso(merge?.at),
    mergedBy: () => actorView(merge?.by),
    mergeCommit: () => objectView(repo, merge?.oid),
    isInMergeQueue: entry !== undefined,
    isMergeQueueEnabled: () => queueRule(repo, pull.base) !== undefined,
    mergeQueue: () => mergeQueueView(repo, pull.base),
    mergeQueueEntry: () => entry && queueEntryView(entry),
    autoMergeRequest: autoMerge && {
      enabledAt: iso(autoMerge.at),
      enabledBy: actorView(autoMerge.token.account),
      mergeMethod: autoMerge.method.toUpperCase(),
      commitHeadline: autoMerge.title,
      commitBody: autoMerge.message,
      authorEmail: null,
    },
  };
}

export function pullFields(pull: Pull): View {
  const { repo, headRepo } = pull;
  return {
    isDraft: pull.draft,
    isCrossRepository: headRepo !== repo,
    maintainerCanModify: false,
    headRepository: () => repositoryView(headRepo),
    headRepositoryOwner: () => repositoryView(headRepo).owner,
    headRefName: pull.head,
    headRefOid: pull.headOid,
    headRef: () => refView(headRepo, HEADS + pull.head),
    baseRepository: () => repositoryView(repo),
    baseRefName: pull.base,
    baseRefOid: pull.baseOid,
    baseRef: () => refView(repo, HEADS + pull.base),
    additions: () => sumOf(pullFiles(pull), "additions"),
    deletions: () => sumOf(pullFiles(pull), "deletions"),
    changedFiles: () => pullFiles(pull).length,
    files: paged(
      () => pullFiles(pull).slice(0, repo.hub.switches.pullFileLimit),
      (file) => ({ ...file, changeType: file.status === "removed" ? "DELETED" : file.status.toUpperCase() }),
    ),
    commits(paging: Paging) {
      const oids = pullCommits(pull).map(({ oid }) => oid);
      const page = connection(oids.slice(-MAX_LISTED_COMMITS), paging, (oid) => pullCommitView(pull, oid));
      return { ...page, totalCount: oids.length };
    },
    closingIssuesReferences: paged(() => closingIssues(pull), issueView),
    statusCheckRollup: commitCheckFields(repo, pull.headOid).statusCheckRollup,
    ...reviewFields(pull),
    ...mergeFields(pull),
  };
}
