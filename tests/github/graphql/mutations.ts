/** Mutations. Each runs to its end before the next starts, and one that fails does not stop the rest. */
import { ZERO_OID, type FileChanges } from "../git/objects.ts";
import { HEADS } from "../git/ref-table.ts";
import { requireWrite } from "../model/access.ts";
import { ApiError, NotSimulated, found } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import * as issues from "../model/issues.ts";
import * as merging from "../model/merging.ts";
import { createPull, setBase, setDraft, setState } from "../model/pulls.ts";
import { RefRefusal, commitFiles, createRef, updateRefs } from "../model/refs.ts";
import type { Repository } from "../model/repository.ts";
import * as reviews from "../model/reviews.ts";
import type { Comment, Issue, Label, MergeMethod, Pull, Review, ReviewComment } from "../model/types.ts";
import { findRef, objectView, refView } from "./git.ts";
import { commentView, issueView, labelView } from "./issues.ts";
import { queueEntryView, reviewView, threadView } from "./pulls.ts";
import { lookUp } from "./query.ts";
import { actorView, type Context, type View } from "./view.ts";

/** The schema has already checked an input, so its scalar fields are typed loosely here. */
type Input<Lists = object> = Lists & Record<string, string>;

function mutation<Lists = object>(run: (input: Input<Lists>, context: Context) => View | void) {
  return ({ input }: { input: Input<Lists> }, context: Context): View => ({
    clientMutationId: input.clientMutationId,
    actor: actorView(context.token.account),
    ...(run(input, context) ?? {}),
  });
}

const repoAt = (context: Context, id: string) => lookUp<Repository>(context, id, "Repository");
const issueAt = (context: Context, id: string) => lookUp<Issue>(context, id, "Issue", "PullRequest");
const labelNames = (context: Context, ids: string[]) => ids.map((id) => lookUp<Label>(context, id, "Label").name);

function onPull<Lists = object>(run: (pull: Pull, input: Input<Lists>, context: Context) => View | void) {
  return mutation<Lists>((input, context) => {
    const pull = lookUp<Pull>(context, input.pullRequestId ?? input.id, "PullRequest");
    return { ...(run(pull, input, context) ?? {}), pullRequest: issueView(pull) };
  });
}

function onIssue<Lists = object>(idField: string, run: (issue: Issue, input: Input<Lists>, context: Context) => void) {
  return mutation<Lists>((input, context) => {
    const issue = issueAt(context, input[idField]);
    run(issue, input, context);
    return { issue: issueView(issue), labelable: issueView(issue) };
  });
}

const mergeRequest = (input: Input) => ({
  method: (input.mergeMethod ?? "merge").toLowerCase() as MergeMethod,
  title: input.commitHeadline,
  message: input.commitBody,
});

const setResolved = (resolved: boolean) =>
  mutation(({ threadId }, context) => {
    const root = lookUp<ReviewComment>(context, threadId.replace("Thread:", ""), "PullRequestReviewComment");
    reviews.resolveThread(root, context.token, resolved);
    return { thread: threadView(root) };
  });

type RefUpdates = { refUpdates: { name: string; afterOid: string; beforeOid?: string; force?: boolean }[] };
type CommitInput = {
  branch: { repositoryNameWithOwner?: string; branchName?: string; id?: string };
  message: { headline: string; body?: string };
  fileChanges?: { additions?: { path: string; contents: string }[]; deletions?: { path: string }[] };
};

const refMutations = {
  updateRefs: mutation<RefUpdates>(({ repositoryId, refUpdates }, context) => {
    const { hub, token } = context;
    const repo = repoAt(context, repositoryId);
    const updates = refUpdates.map(({ name, afterOid, beforeOid, force }) => {
      // With no expected value a branch is not compared, but a custom ref is taken to be new.
      const before = beforeOid ?? (name.startsWith(HEADS) ? undefined : ZERO_OID);
      return { name, after: afterOid, before, force };
    });
    try {
      updateRefs(repo, token, updates, "graphql");
    } catch (error) {
      if (!(error instanceof RefRefusal && error.reason === "mismatch" && hub.switches.opaqueMismatch)) throw error;
      const message = `Something went wrong while executing your query on ${iso(hub.now())}. Please include \`${hub.request}\` when reporting this issue.`;
      throw new ApiError(500, message, { type: null });
    }
  }),
  createRef: mutation(({ repositoryId, name, oid }, context) => {
    const repo = repoAt(context, repositoryId);
    createRef(repo, context.token, name, oid, "graphql");
    return { ref: refView(repo, findRef(repo, name)) };
  }),
  deleteRef: mutation(({ refId }, context) => {
    const [, repositoryId, name] = refId.split(":");
    const repo = repoAt(context, repositoryId);
    found(repo.refs.get(name), `Could not resolve to a node with the global id of '${refId}'`);
    updateRefs(repo, context.token, [{ name, after: ZERO_OID }], "graphql");
  }),
  createCommitOnBranch: mutation<CommitInput>(({ branch, message, fileChanges, expectedHeadOid }, { hub, token }) => {
    if (branch.id) throw new NotSimulated("CommittableBranch.id");
    const repo = found(hub.repositories.get(branch.repositoryNameWithOwner?.toLowerCase() ?? ""));
    const name = (branch.branchName ?? "").replace(HEADS, "");
    if (found(repo.tip(name), "Branch not found") !== expectedHeadOid) {
      const text = `Expected branch to point to "${expectedHeadOid}" but it did not. Pull and try again.`;
      throw new ApiError(409, text, { type: "STALE_DATA" });
    }
    const changes: FileChanges = Object.fromEntries([
      ...(fileChanges?.deletions ?? []).map(({ path }) => [path, null]),
      ...(fileChanges?.additions ?? []).map(({ path, contents }) => [path, Buffer.from(contents, "base64")]),
    ]);
    const oid = commitFiles(repo, token, name, changes, [message.headline, message.body].filter(Boolean).join("\n\n"));
    return { commit: objectView(repo, oid), ref: refView(repo, HEADS + name) };
  }),
};

const issueMutations = {
  createIssue: mutation<{ labelIds?: string[] }>(({ repositoryId, title, body, labelIds }, context) => {
    const labels = labelNames(context, labelIds ?? []);
    return {
      issue: issueView(issues.createIssue(repoAt(context, repositoryId), context.token, { title, body, labels })),
    };
  }),
  updateIssue: onIssue<{ labelIds?: string[] }>("id", (issue, { title, body, state, labelIds }, context) => {
    issues.editIssue(issue, context.token, { title, body });
    if (state) setState(issue, context.token, state === "OPEN" ? "open" : "closed");
    if (labelIds) issues.setLabels(issue, context.token, labelNames(context, labelIds));
  }),
  closeIssue: onIssue("issueId", (issue, { stateReason }, { token }) =>
    setState(issue, token, "closed", stateReason?.toLowerCase()),
  ),
  reopenIssue: onIssue("issueId", (issue, _, { token }) => setState(issue, token, "open")),
  addComment: mutation(({ subjectId, body }, context) => {
    const issue = issueAt(context, subjectId);
    const node = commentView(issues.addComment(issue, context.token, body));
    return { commentEdge: { node }, subject: issueView(issue) };
  }),
  updateIssueComment: mutation(({ id, body }, context) => {
    const comment = lookUp<Comment>(context, id, "IssueComment");
    issues.editComment(comment, context.token, body);
    return { issueComment: commentView(comment) };
  }),
  deleteIssueComment: mutation(({ id }, context) =>
    issues.deleteComment(lookUp<Comment>(context, id, "IssueComment"), context.token),
  ),
  createLabel: mutation(({ repositoryId, name, color, description }, context) => ({
    label: labelView(issues.createLabel(repoAt(context, repositoryId), context.token, { name, color, description })),
  })),
  addLabelsToLabelable: onIssue<{ labelIds?: string[] }>("labelableId", (issue, { labelIds }, context) => {
    if (!labelIds) throw new NotSimulated("AddLabelsToLabelableInput.labels");
    issues.addLabels(issue, context.token, labelNames(context, labelIds));
  }),
  removeLabelsFromLabelable: onIssue<{ labelIds: string[] }>("labelableId", (issue, { labelIds }, context) =>
    issues.removeLabels(issue, context.token, labelNames(context, labelIds)),
  ),
};

type Inline = { comments?: reviews.InlineInput[]; threads?: reviews.InlineInput[] };

const pullMutations = {
  createPullRequest: mutation<{ draft?: boolean }>((input, context) => {
    const { title, body, draft, headRefName: head, baseRefName: base, headRepositoryId } = input;
    const headRepo = headRepositoryId ? repoAt(context, headRepositoryId) : undefined;
    const repo = repoAt(context, input.repositoryId);
    return { pullRequest: issueView(createPull(repo, context.token, { title, body, draft, head, base, headRepo })) };
  }),
  updatePullRequest: onPull<{ labelIds?: string[] }>((pull, { title, body, state, baseRefName, labelIds }, context) => {
    issues.editIssue(pull, context.token, { title, body: body ?? undefined });
    if (baseRefName) setBase(pull, context.token, baseRefName);
    if (state) setState(pull, context.token, state === "OPEN" ? "open" : "closed");
    if (labelIds) issues.setLabels(pull, context.token, labelNames(context, labelIds));
  }),
  closePullRequest: onPull((pull, _, { token }) => setState(pull, token, "closed")),
  reopenPullRequest: onPull((pull, _, { token }) => setState(pull, token, "open")),
  markPullRequestReadyForReview: onPull((pull, _, { token }) => setDraft(pull, token, false)),
  convertPullRequestToDraft: onPull((pull, _, { token }) => setDraft(pull, token, true)),
  addPullRequestReview: onPull<Inline>((pull, input, { token }) => {
    const comments = [...(input.comments ?? []), ...(input.threads ?? [])];
    reviews.requireInDiff(pull, comments);
    const review = { event: input.event, body: input.body ?? "", commit_id: input.commitOID ?? undefined, comments };
    return { pullRequestReview: reviewView(reviews.createReview(pull, token, review)) };
  }),
  dismissPullRequestReview: mutation(({ pullRequestReviewId, message }, context) => {
    const review = lookUp<Review>(context, pullRequestReviewId, "PullRequestReview");
    reviews.dismissReview(review, context.token, message);
    return { pullRequestReview: reviewView(review) };
  }),
  resolveReviewThread: setResolved(true),
  unresolveReviewThread: setResolved(false),
  mergePullRequest: onPull((pull, input, { token }) => {
    merging.mergePull(pull, token, mergeRequest(input), input.expectedHeadOid);
  }),
  enablePullRequestAutoMerge: onPull((pull, input, { token }) =>
    merging.armAutoMerge(pull, token, mergeRequest(input), input.expectedHeadOid),
  ),
  disablePullRequestAutoMerge: onPull((pull, _, { token }) => {
    issues.requireOn(pull, token, "write");
    requireWrite(pull.repo, token, "contents");
    merging.disarmAutoMerge(pull, token);
  }),
  enqueuePullRequest: onPull((pull, { expectedHeadOid }, { token }) => ({
    mergeQueueEntry: queueEntryView(merging.enqueue(pull, token, expectedHeadOid)),
  })),
  dequeuePullRequest: onPull((pull, _, { token }) => {
    requireWrite(pull.repo, token, "contents");
    const entry = merging.queueEntry(pull);
    if (!entry) throw new ApiError(422, "Pull request is not in the queue");
    const mergeQueueEntry = queueEntryView(entry);
    merging.dequeue(entry, token, "manual");
    return { mergeQueueEntry };
  }),
  updatePullRequestBranch: onPull((pull, { updateMethod, expectedHeadOid }, { token }) =>
    merging.updateBranch(pull, token, updateMethod === "REBASE" ? "rebase" : "merge", expectedHeadOid),
  ),
};

export const mutations: View = { ...refMutations, ...issueMutations, ...pullMutations };
