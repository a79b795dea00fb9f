/** The query root, repositories, and look-up by node id. */
import { HEADS } from "../git/ref-table.ts";
import { canSee, requireCollaboratorView, requireRead, roleOf } from "../model/access.ts";
import { NotSimulated, found } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { findLabel, isPull } from "../model/issues.ts";
import { findPull, pullsFrom } from "../model/pulls.ts";
import { Repository } from "../model/repository.ts";
import type { Account, CheckRun, Comment, Entity, Issue, Label, Review, ReviewComment } from "../model/types.ts";
import { checkView } from "./checks.ts";
import { findObject, findRef, objectView, refView, refsConnection } from "./git.ts";
import { commentView, issueView, issuesConnection, labelView, type IssueFilter } from "./issues.ts";
import { mergeQueueView, reviewCommentView, reviewView, threadView } from "./pulls.ts";
import { rulesetsConnection } from "./rules.ts";
import { actorView, connection, nodeFields, type Context, type Paging, type View } from "./view.ts";

export function repositoryView(repo: Repository): View {
  const { settings } = repo;
  const numbered = (number: number, what: string, { token }: Context, kind?: Issue["kind"]) => {
    const issue = repo.issues[number - 1];
    const missing = `Could not resolve to ${what} with the number of ${number}.`;
    found(issue && (!kind || issue.kind === kind) ? issue : undefined, missing);
    requireRead(repo, token, isPull(issue) ? "pull_requests" : "issues");
    return issueView(issue);
  };
  return {
    ...nodeFields(repo),
    name: repo.name,
    nameWithOwner: repo.fullName,
    owner: { __typename: repo.parent ? "User" : "Organization", id: `O_${repo.owner}`, login: repo.owner },
    url: repo.htmlUrl,
    description: null,
    createdAt: () => iso(repo.createdAt),
    pushedAt: () => iso(repo.activity.at(-1)?.at),
    isPrivate: settings.private,
    visibility: settings.private ? "PRIVATE" : "PUBLIC",
    isEmpty: () => repo.isEmpty,
    isFork: repo.parent !== undefined,
    isArchived: false,
    hasIssuesEnabled: true,
    parent: () => repo.parent && repositoryView(repo.parent),
    autoMergeAllowed: settings.allow_auto_merge,
    squashMergeAllowed: settings.allow_squash_merge,
    mergeCommitAllowed: settings.allow_merge_commit,
    rebaseMergeAllowed: settings.allow_rebase_merge,
    deleteBranchOnMerge: settings.delete_branch_on_merge,
    // The schema says that this is null for an App.
    viewerPermission: (_: unknown, { token: { account } }: Context) =>
      account.kind === "Bot" ? null : roleOf(repo, account)?.toUpperCase(),
    defaultBranchRef: () => refView(repo, HEADS + settings.default_branch),
    ref({ qualifiedName }: { qualifiedName: string }, { token }: Context) {
      requireRead(repo, token, "contents");
      return refView(repo, findRef(repo, qualifiedName));
    },
    refs(args: Parameters<typeof refsConnection>[1], { token }: Context) {
      requireRead(repo, token, "contents");
      return refsConnection(repo, args);
    },
    object({ oid, expression }: { oid?: string; expression?: string }, { token }: Context) {
      requireRead(repo, token, "contents");
      return findObject(repo, oid ?? expression ?? "");
    },
    label({ name }: { name: string }) {
      const label = findLabel(repo, name);
      return label && labelView(label);
    },
    labels(args: Paging & { query?: string }) {
      const labels = [...repo.labels].filter(([name]) => name.includes(args.query?.toLowerCase() ?? ""));
      return connection(
        labels.map(([, label]) => label),
        args,
        labelView,
      );
    },
    collaborators(args: Paging & { login?: string; query?: string }, { token }: Context) {
      requireCollaboratorView(repo, token);
      const wanted = (login: string) =>
        login.includes(args.query?.toLowerCase() ?? "") && login === (args.login?.toLowerCase() ?? login);
      const people = [...repo.roles.keys()].filter(({ login, deleted }) => !deleted && wanted(login.toLowerCase()));
      return connection(people, args, actorView, (person) => ({ permission: repo.roles.get(person)?.toUpperCase() }));
    },
    issue: ({ number }: { number: number }, context: Context) => numbered(number, "an Issue", context, "Issue"),
    issueOrPullRequest: ({ number }: { number: number }, context: Context) =>
      numbered(number, "an issue or pull request", context),
    pullRequest({ number }: { number: number }, { token }: Context) {
      requireRead(repo, token, "pull_requests");
      return issueView(findPull(repo, number));
    },
    issues(args: IssueFilter, { token }: Context) {
      requireRead(repo, token, "issues");
      return issuesConnection(
        repo.issues.filter((issue) => !isPull(issue)),
        args,
      );
    },
    pullRequests(args: IssueFilter, { token }: Context) {
      requireRead(repo, token, "pull_requests");
      return issuesConnection(args.headRefName ? pullsFrom(repo, args.headRefName) : repo.issues.filter(isPull), args);
    },
    mergeQueue: ({ branch }: { branch?: string }) => mergeQueueView(repo, branch ?? settings.default_branch),
    rulesets: (paging: Paging) => rulesetsConnection(repo, paging),
  };
}

/** The stored thing behind a node id, which must be of one of `kinds` if any are given. */
export function lookUp<T extends Entity<string>>({ hub, token }: Context, id: string, ...kinds: T["kind"][]): T {
  const node = hub.nodes.get(id) as (T & { repo?: Repository; issue?: Issue; pull?: Issue }) | undefined;
  const repo = node instanceof Repository ? node : (node?.repo ?? node?.issue?.repo ?? node?.pull?.repo);
  const fits = node && (kinds.length === 0 || kinds.includes(node.kind)) && (!repo || canSee(repo, token));
  return found(fits ? node : undefined, `Could not resolve to a node with the global id of '${id}'`);
}

/** Things that are derived and not stored have an id of the form `Kind:owner's id:key`. */
function derivedNode(context: Context, [kind, owner, key]: string[]): View | null {
  if (kind === "Thread") return threadView(lookUp<ReviewComment>(context, owner, "PullRequestReviewComment"));
  const repo = lookUp<Repository>(context, owner, "Repository");
  if (kind === "Ref") return refView(repo, key);
  if (kind === "Object") return objectView(repo, key);
  if (kind === "Rollup") return (objectView(repo, key)?.statusCheckRollup as (...args: unknown[]) => View)({}, context);
  throw new NotSimulated(`node(id:) for a ${kind}`);
}

function nodeView(id: string, context: Context): View | null {
  if (id.includes(":")) return derivedNode(context, id.split(":"));
  const node = lookUp(context, id);
  switch (node.kind) {
    case "Repository":
      return repositoryView(node as Repository);
    case "Issue":
    case "PullRequest":
      return issueView(node as Issue);
    case "IssueComment":
      return commentView(node as Comment);
    case "Label":
      return labelView(node as Label);
    case "PullRequestReview":
      return reviewView(node as Review);
    case "PullRequestReviewComment":
      return reviewCommentView(node as ReviewComment);
    case "CheckRun":
      return checkView((node as CheckRun).suite.repo, node as CheckRun);
    case "User":
    case "Bot":
      return actorView(node as Account);
    default:
      throw new NotSimulated(`node(id:) for a ${node.kind}`);
  }
}

export const queryRoot: View = {
  // The field's type is User, so an App appears as one, under its REST login.
  viewer: (_: unknown, { token: { account } }: Context) => ({ ...actorView(account), login: account.login }),
  rateLimit: (_: unknown, { rateLimit }: Context) => rateLimit,
  user({ login }: { login: string }, { hub }: Context) {
    const account = hub.accounts.get(login.toLowerCase());
    const view = account?.kind === "User" ? actorView(account) : null;
    return found(view, `Could not resolve to a User with the login of '${login}'.`);
  },
  repository({ owner, name }: { owner: string; name: string }, { hub, token }: Context) {
    const repo = hub.repositories.get(`${owner}/${name}`.toLowerCase());
    const missing = `Could not resolve to a Repository with the name '${owner}/${name}'.`;
    return repositoryView(found(repo && canSee(repo, token) ? repo : undefined, missing));
  },
  node: ({ id }: { id: string }, context: Context) => nodeView(id, context),
  nodes: ({ ids }: { ids: string[] }, context: Context) =>
    ids.map((id) => {
      try {
        return nodeView(id, context);
      } catch (error) {
        // graphql-js reports an error in a list at that item's own path.
        return error;
      }
    }),
};
