/** A repository's settings, forks and collaborators. */
import { ROLES, hasRole, requireCollaboratorView, requireWrite, roleOf } from "../model/access.ts";
import { found, oneOf } from "../model/errors.ts";
import { iso, type Hub } from "../model/hub.ts";
import { DEFAULT_SETTINGS, type Repository, type Settings } from "../model/repository.ts";
import type { Account, Role } from "../model/types.ts";
import { noContent, ok, page, type Call, type Routes } from "./call.ts";

const ROLE_ALIASES: Record<string, Role> = { pull: "read", push: "write" };
/** The older `permission` field folds the newer roles into their neighbours. */
const FOLDED: Record<Role, string> = {
  read: "read",
  triage: "read",
  write: "write",
  maintain: "write",
  admin: "admin",
};

export function userJson(hub: Hub, { login, id, nodeId, kind, deleted }: Account) {
  if (deleted) return null;
  const url = `${hub.url}/users/${encodeURIComponent(login)}`;
  return { login, id, node_id: nodeId, type: kind, site_admin: false, url };
}

function permissionsJson(repo: Repository, account: Account) {
  const has = (role: Role) => hasRole(repo, account, role);
  return {
    admin: has("admin"),
    maintain: has("maintain"),
    push: has("write"),
    triage: has("triage"),
    pull: has("read"),
  };
}

export function repositoryJson(repo: Repository) {
  return {
    id: repo.id,
    node_id: repo.nodeId,
    name: repo.name,
    full_name: repo.fullName,
    owner: { login: repo.owner, type: repo.parent ? "User" : "Organization" },
    private: repo.settings.private,
    visibility: repo.settings.private ? "private" : "public",
    fork: repo.parent !== undefined,
    archived: false,
    has_issues: true,
    default_branch: repo.settings.default_branch,
    url: repo.apiUrl,
    html_url: repo.htmlUrl,
    clone_url: `${repo.htmlUrl}.git`,
    created_at: iso(repo.createdAt),
    pushed_at: iso(repo.activity.at(-1)?.at ?? repo.createdAt),
  };
}

/** Merge settings are shown only to those who can push. */
function fullJson({ repo, token: { account } }: Call) {
  const settings = account.kind === "Bot" || hasRole(repo, account, "write") ? repo.settings : {};
  return { ...repositoryJson(repo), ...settings, permissions: permissionsJson(repo, account) };
}

function collaboratorJson(repo: Repository, account: Account) {
  const role_name = roleOf(repo, account) ?? "none";
  return { ...userJson(repo.hub, account), permissions: permissionsJson(repo, account), role_name };
}

const named = ({ hub, params }: Call) => found(hub.accounts.get(params.username.toLowerCase()));

export const repositoryRoutes: Routes = {
  scopes: ["metadata"],
  handlers: {
    GET: (call) => ok(fullJson(call)),
    PATCH(call: Call<Partial<Settings> & { name?: string }>) {
      const { hub, repo, token, body } = call;
      requireWrite(repo, token, "administration", "admin");
      Object.assign(repo.settings, Object.fromEntries(Object.entries(body).filter(([key]) => key in DEFAULT_SETTINGS)));
      // The free plan has no auto-merge in a private repository, and GitHub ignores the request silently.
      if (repo.settings.private && repo.plan === "free") repo.settings.allow_auto_merge = false;
      if (body.name) repo.rename(`${repo.owner}/${body.name}`);
      hub.record("settings", repo, token.account, { ...repo.settings });
      return ok(fullJson(call));
    },
    "POST /forks"({ hub, repo, token: { account } }) {
      const fork = hub.repositories.get(`${account.login}/${repo.name}`.toLowerCase()) ?? repo.fork(account);
      return { status: 202, body: repositoryJson(fork) };
    },
    "GET /collaborators"(call) {
      const { repo, token, query } = call;
      requireCollaboratorView(repo, token);
      const least = ROLE_ALIASES[query.permission ?? "pull"] ?? query.permission;
      const people = [...repo.roles.keys()].filter((account) => hasRole(repo, account, least));
      return page(call, people, (account) => collaboratorJson(repo, account));
    },
    "GET /collaborators/{username}"(call) {
      found(call.repo.roles.get(named(call)));
      return noContent;
    },
    "GET /collaborators/{username}/permission"(call) {
      requireCollaboratorView(call.repo, call.token);
      const account = named(call);
      const role = account.kind === "Bot" ? undefined : roleOf(call.repo, account);
      const user = collaboratorJson(call.repo, account);
      return ok({ permission: role ? FOLDED[role] : "none", role_name: role ?? "", user });
    },
    "PUT /collaborators/{username}"({ hub, repo, token, params, body }: Call<{ permission?: string }>) {
      requireWrite(repo, token, "administration", "admin");
      const role = oneOf(ROLE_ALIASES[body.permission ?? "push"] ?? body.permission, ROLES, "permission");
      repo.roles.set(hub.account(params.username), role);
      return noContent;
    },
    "DELETE /collaborators/{username}"(call) {
      requireWrite(call.repo, call.token, "administration", "admin");
      call.repo.roles.delete(named(call));
      return noContent;
    },
  },
};
