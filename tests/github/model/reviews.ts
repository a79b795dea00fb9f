/** Reviews, their inline comments, and the decision that they add up to. */
import ignore from "ignore";
import { hasRole } from "./access.ts";
import { ApiError } from "./errors.ts";
import { addEvent, editPost, newPost, requireAuthorOr, requireOn, touch } from "./issues.ts";
import { pullFiles } from "./pulls.ts";
import { rulesFor } from "./rules.ts";
import type { Account, Pull, Review, ReviewComment, ReviewState, Rule, Token } from "./types.ts";

const STATES: Record<string, ReviewState> = {
  APPROVE: "APPROVED",
  REQUEST_CHANGES: "CHANGES_REQUESTED",
  COMMENT: "COMMENTED",
};

export type InlineInput = { path: string; body: string; line?: number; position?: number; severity?: string };
/** With no `event` the review stays pending. */
export type ReviewInput = { event?: string; body?: string; commit_id?: string; comments?: InlineInput[] };

const unprocessable = (message: string) =>
  new ApiError(422, "Unprocessable Entity", { errors: [message], graphqlMessage: message });

function stateFor(pull: Pull, author: Account, event: string, hasText: boolean): ReviewState {
  const state = STATES[event];
  if (!state) throw unprocessable(`${event} is not a review event`);
  if (author === pull.author && state !== "COMMENTED") {
    throw unprocessable(
      `Review Can not ${state === "APPROVED" ? "approve" : "request changes on"} your own pull request`,
    );
  }
  if (state !== "APPROVED" && !hasText) throw unprocessable("Review Body can't be blank");
  return state;
}

/** The API accepts inline comments only on files that the pull request changes. */
export function requireInDiff(pull: Pull, comments: InlineInput[] = []): void {
  if (comments.some(({ path }) => !pullFiles(pull).some((file) => file.path === path))) {
    throw unprocessable("Path could not be resolved");
  }
}

function newReview(pull: Pull, author: Account, body: string, commit: string): Review {
  const fields = { ...newPost(pull.repo, author, body), pull, commit, submittedAt: null };
  const review = pull.repo.hub.create<Review>("PullRequestReview", { ...fields, state: "PENDING" });
  pull.reviews.push(review);
  return review;
}

function addInline(review: Review, author: Account, input: InlineInput, replyTo?: ReviewComment): ReviewComment {
  const { pull } = review;
  const line = input.line ?? input.position ?? null;
  const comment = pull.repo.hub.create<ReviewComment>("PullRequestReviewComment", {
    ...newPost(pull.repo, author, input.body),
    review,
    path: input.path,
    line: replyTo ? replyTo.line : line,
    originalLine: replyTo ? replyTo.originalLine : line,
    commit: replyTo?.commit ?? review.commit,
    originalCommit: replyTo?.originalCommit ?? review.commit,
    outdated: replyTo?.outdated ?? false,
    severity: input.severity,
    replyTo,
  });
  pull.reviewComments.push(comment);
  return comment;
}

export const commentsOf = (review: Review): ReviewComment[] =>
  review.pull.reviewComments.filter((comment) => comment.review === review);

/** Only its author sees a pending review. */
export const isVisible = (review: Review, token: Token): boolean =>
  review.state !== "PENDING" || review.author === token.account;

function publish(review: Review, state: ReviewState): void {
  const { pull, author, id, body, commit } = review;
  review.state = state;
  review.submittedAt = pull.repo.hub.now();
  pull.requestedReviewers = pull.requestedReviewers.filter((account) => account !== author);
  const comments = commentsOf(review).map((comment) => comment.body);
  touch(pull, author, "review", { id, state, sha: commit, body, comments });
}

export function createReview(pull: Pull, token: Token, input: ReviewInput): Review {
  requireOn(pull, token, "read");
  const { account } = token;
  const { event, body = "", commit_id: commit = pull.headOid, comments = [] } = input;
  if (pull.repo.store.typeOf(commit) !== "commit") throw unprocessable("The commitOID is not part of the pull request");
  if (pull.reviews.some(({ author, state }) => author === account && state === "PENDING")) {
    throw unprocessable("User can only have one pending review per pull request");
  }
  const state = event && stateFor(pull, account, event, body !== "" || comments.length > 0);
  const review = newReview(pull, account, body, commit);
  for (const comment of comments) addInline(review, account, comment);
  if (state) publish(review, state);
  return review;
}

export function submitReview(review: Review, token: Token, event: string, body = review.body): void {
  if (review.state !== "PENDING" || review.author !== token.account) throw unprocessable("Review is not pending");
  const state = stateFor(review.pull, review.author, event, body !== "" || commentsOf(review).length > 0);
  review.body = body;
  publish(review, state);
}

export function editReviewText(pull: Pull, post: Review | ReviewComment, token: Token, body: string): void {
  requireAuthorOr(pull, post, token, "write");
  if (editPost(pull.repo, post, token.account, body))
    touch(pull, token.account, "review_edited", { id: post.id, body });
}

/** A reply arrives wrapped in an empty review of the current head. */
export function reply(parent: ReviewComment, token: Token, body: string): ReviewComment {
  const { pull } = parent.review;
  requireOn(pull, token, "read");
  const wrapped = pull.repo.hub.switches.emptyReplyReviews;
  const review = wrapped ? newReview(pull, token.account, "", pull.headOid) : parent.review;
  const comment = addInline(review, token.account, { path: parent.path, body }, parent.replyTo ?? parent);
  if (wrapped) publish(review, "COMMENTED");
  return comment;
}

function markDismissed(review: Review, actor: Account, message: string | null): void {
  const fields = { previousReviewState: review.state, dismissalMessage: message };
  addEvent(review.pull, "ReviewDismissedEvent", actor, { review, fields });
  review.state = "DISMISSED";
  touch(review.pull, actor, "review_dismissed", { id: review.id });
}

export function dismissReview(review: Review, token: Token, message: string): void {
  requireOn(review.pull, token, "write");
  if (review.state !== "APPROVED" && review.state !== "CHANGES_REQUESTED") {
    throw unprocessable(`Can not dismiss a ${review.state.toLowerCase()} pull request review`);
  }
  markDismissed(review, token.account, message);
}

export function resolveThread(root: ReviewComment, token: Token, resolved: boolean): void {
  const { pull } = root.review;
  requireAuthorOr(pull, pull, token, "write");
  root.resolvedBy = resolved ? token.account : undefined;
  touch(pull, token.account, "thread", { id: root.id, resolved });
}

/** After a push, a comment whose line survives moves to the new head, and a rule may dismiss approvals. */
export function ageReviews(pull: Pull, pusher: Account): void {
  const { repo } = pull;
  for (const comment of pull.reviewComments.filter(({ outdated }) => !outdated)) {
    const lines = (commit: string) => repo.store.textAt(commit, comment.path)?.split("\n") ?? [];
    const text = lines(comment.originalCommit)[(comment.originalLine ?? 0) - 1];
    if (text !== undefined && lines(pull.headOid)[(comment.line ?? 0) - 1] !== text) {
      comment.line = lines(pull.headOid).indexOf(text) + 1 || null;
      comment.outdated = comment.line === null;
    }
    if (!comment.outdated && repo.hub.switches.movingCommitId) comment.commit = pull.headOid;
  }
  if (rulesFor(repo, pull.base).some((rule) => rule.parameters?.dismiss_stale_reviews_on_push)) {
    for (const review of pull.reviews) if (review.state === "APPROVED") markDismissed(review, pusher, null);
  }
}

/** Each reviewer's latest approval or request for changes, unless it was dismissed. */
export function opinions(pull: Pull): Review[] {
  const decisive = pull.reviews.filter(({ state }) => state !== "PENDING" && state !== "COMMENTED");
  const latest = new Map(decisive.map((review) => [review.author, review]));
  return [...latest.values()].filter(({ state }) => state !== "DISMISSED");
}

/** The owners of each changed file that has any. The last matching line of the base's CODEOWNERS wins. */
function codeOwners(pull: Pull): string[][] {
  const tip = pull.repo.tip(pull.base) ?? pull.baseOid;
  const [text = ""] = [".github/", "", "docs/"].flatMap((at) => pull.repo.store.textAt(tip, `${at}CODEOWNERS`) ?? []);
  const entries = text
    .split("\n")
    .map((line) => line.replace(/#.*/, "").trim().split(/\s+/))
    .map(([pattern, ...owners]) => ({ matcher: ignore({ ignorecase: false }).add(pattern), owners }));
  return pullFiles(pull)
    .map(({ path }) => entries.findLast(({ matcher }) => matcher.ignores(path))?.owners ?? [])
    .filter((owners) => owners.length > 0);
}

/** Null unless a rule asks for reviews, or a writer has asked for changes under a pull-request rule. */
export function reviewDecision(pull: Pull, rules: Rule[]): "APPROVED" | "CHANGES_REQUESTED" | "REVIEW_REQUIRED" | null {
  const demands = rules.filter(({ type }) => type === "pull_request").map((rule) => rule.parameters ?? {});
  if (demands.length === 0) return null;
  const counted = opinions(pull).filter(({ author }) => hasRole(pull.repo, author, "write"));
  if (counted.some(({ state }) => state === "CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  const needed = Math.max(...demands.map((demand) => demand.required_approving_review_count ?? 0));
  const owners = demands.some((demand) => demand.require_code_owner_review) ? codeOwners(pull) : [];
  const approvers = counted.map(({ author }) => `@${author.login.toLowerCase()}`);
  const lastPushUnapproved =
    demands.some((demand) => demand.require_last_push_approval) &&
    !counted.some(({ author, commit }) => author !== pull.lastPusher && commit === pull.headOid);
  const ownerMissing = owners.some((anyOf) => !anyOf.some((owner) => approvers.includes(owner.toLowerCase())));
  if (counted.length < needed || ownerMissing || lastPushUnapproved) return "REVIEW_REQUIRED";
  return needed > 0 || owners.length > 0 ? "APPROVED" : null;
}
