/** Reviews, inline comments and review requests. */
import { hasRole } from "../model/access.ts";
import { ApiError, found, required } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { addEvent, issueUrl, requireOn, touch } from "../model/issues.ts";
import * as reviews from "../model/reviews.ts";
import type { Review, ReviewComment } from "../model/types.ts";
import { created, ok, page, type Call, type Reply, type Routes } from "./call.ts";
import { postJson } from "./issues.ts";
import { pullJson, pullOf } from "./pulls.ts";
import { userJson } from "./repository.ts";

type Text = { body?: string };

export function reviewJson(review: Review) {
  const { id, node_id, body, user, author_association } = postJson(review.pull.repo, review);
  return {
    id,
    node_id,
    body,
    user,
    author_association,
    state: review.state,
    commit_id: review.commit,
    html_url: `${issueUrl(review.pull)}#pullrequestreview-${id}`,
    submitted_at: iso(review.submittedAt) ?? undefined,
  };
}

function inlineJson(comment: ReviewComment) {
  const { pull } = comment.review;
  return {
    ...postJson(pull.repo, comment),
    pull_request_review_id: comment.review.id,
    path: comment.path,
    line: comment.line ?? undefined,
    original_line: comment.originalLine ?? undefined,
    commit_id: comment.commit,
    original_commit_id: comment.originalCommit,
    in_reply_to_id: comment.replyTo?.id,
    html_url: `${issueUrl(pull)}#discussion_r${comment.id}`,
  };
}

function reviewOf(call: Call): Review {
  const wanted = Number(call.params.review_id);
  return found(pullOf(call).reviews.find((review) => review.id === wanted && reviews.isVisible(review, call.token)));
}

function replyTo(call: Call<Text>, id: number | string): Reply {
  const parent = found(pullOf(call).reviewComments.find((comment) => comment.id === Number(id)));
  return created(inlineJson(reviews.reply(parent, call.token, required(call.body.body, "body"))));
}

function changeRequests(call: Call<{ reviewers?: string[] }>, requesting: boolean) {
  const { hub, repo, token, body } = call;
  const pull = pullOf(call);
  requireOn(pull, token, "triage");
  for (const account of (body.reviewers ?? []).map((login) => hub.account(login))) {
    if (account === pull.author) throw new ApiError(422, "Review cannot be requested from pull request author.");
    if (account.kind === "User" && !hasRole(repo, account, "triage")) {
      throw new ApiError(422, "Reviews may only be requested from collaborators.");
    }
    pull.requestedReviewers = pull.requestedReviewers.filter((other) => other !== account);
    if (requesting) pull.requestedReviewers.push(account);
    const kind = requesting ? "ReviewRequestedEvent" : "ReviewRequestRemovedEvent";
    addEvent(pull, kind, token.account, { assignee: account });
    touch(pull, token.account, requesting ? "review_requested" : "review_unrequested", { reviewer: account.login });
  }
  return pullJson(pull);
}

export const reviewRoutes: Routes = {
  scopes: ["pull_requests"],
  handlers: {
    "GET /pulls/{pull_number}/reviews": (call) =>
      page(
        call,
        pullOf(call).reviews.filter((review) => reviews.isVisible(review, call.token)),
        reviewJson,
      ),
    "POST /pulls/{pull_number}/reviews"(call: Call<reviews.ReviewInput>) {
      reviews.requireInDiff(pullOf(call), call.body.comments);
      return ok(reviewJson(reviews.createReview(pullOf(call), call.token, call.body)));
    },
    "GET /pulls/{pull_number}/reviews/{review_id}": (call) => ok(reviewJson(reviewOf(call))),
    "PUT /pulls/{pull_number}/reviews/{review_id}"(call: Call<Text>) {
      reviews.editReviewText(pullOf(call), reviewOf(call), call.token, required(call.body.body, "body"));
      return ok(reviewJson(reviewOf(call)));
    },
    "POST /pulls/{pull_number}/reviews/{review_id}/events"(call: Call<Text & { event?: string }>) {
      reviews.submitReview(reviewOf(call), call.token, required(call.body.event, "event"), call.body.body);
      return ok(reviewJson(reviewOf(call)));
    },
    "PUT /pulls/{pull_number}/reviews/{review_id}/dismissals"(call: Call<{ message?: string }>) {
      reviews.dismissReview(reviewOf(call), call.token, required(call.body.message, "message"));
      return ok(reviewJson(reviewOf(call)));
    },
    "GET /pulls/{pull_number}/reviews/{review_id}/comments": (call) =>
      page(call, reviews.commentsOf(reviewOf(call)), inlineJson),
    "GET /pulls/{pull_number}/comments": (call) =>
      page(
        call,
        pullOf(call).reviewComments.filter(({ review }) => review.state !== "PENDING"),
        inlineJson,
      ),
    "POST /pulls/{pull_number}/comments"(
      call: Call<reviews.InlineInput & { commit_id?: string; in_reply_to?: number }>,
    ) {
      const { token, body } = call;
      if (body.in_reply_to) return replyTo(call, body.in_reply_to);
      required(body.body, "body");
      const input = { event: "COMMENT", commit_id: required(body.commit_id, "commit_id"), comments: [body] };
      reviews.requireInDiff(pullOf(call), input.comments);
      return created(inlineJson(reviews.commentsOf(reviews.createReview(pullOf(call), token, input))[0]));
    },
    "POST /pulls/{pull_number}/comments/{comment_id}/replies": (call) => replyTo(call, call.params.comment_id),
    "GET /pulls/{pull_number}/requested_reviewers": (call) =>
      ok({ users: pullOf(call).requestedReviewers.map((account) => userJson(call.hub, account)), teams: [] }),
    "POST /pulls/{pull_number}/requested_reviewers": (call) => created(changeRequests(call, true)),
    "DELETE /pulls/{pull_number}/requested_reviewers": (call) => ok(changeRequests(call, false)),
  },
};
