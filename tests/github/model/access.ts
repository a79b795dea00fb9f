/** Who may do what. A person needs a role; a token with listed permissions needs the permission as well. */
import { ApiError } from "./errors.ts";
import type { Repository } from "./repository.ts";
import type { Account, Role, Scope, Token } from "./types.ts";

export const ROLES: Role[] = ["read", "triage", "write", "maintain", "admin"];

export function roleOf(repo: Repository, account: Account): Role | undefined {
  return repo.roles.get(account) ?? (repo.settings.private ? undefined : "read");
}

export function hasRole(repo: Repository, account: Account, least: Role): boolean {
  const role = roleOf(repo, account);
  return role !== undefined && ROLES.indexOf(role) >= ROLES.indexOf(least);
}

export function canSee(repo: Repository, token: Token): boolean {
  return token.account.kind === "Bot" || hasRole(repo, token.account, "read");
}

export function canWrite(repo: Repository, token: Token, scope: Scope, least: Role = "write"): boolean {
  if (token.permissions && token.permissions[scope] !== "write") return false;
  return token.account.kind === "Bot" || hasRole(repo, token.account, least);
}

export function notAccessible(token: Token): ApiError {
  const by = token.account.kind === "Bot" ? "integration" : "personal access token";
  return new ApiError(403, `Resource not accessible by ${by}`);
}

/** Any one of `scopes` will do. What is public needs none. */
export function requireRead(repo: Repository, token: Token, ...scopes: Scope[]): void {
  const { permissions } = token;
  if (!permissions || !repo.settings.private || scopes.includes("metadata")) return;
  if (scopes.every((scope) => (permissions[scope] ?? "none") === "none")) throw notAccessible(token);
}

export function requireWrite(repo: Repository, token: Token, scope: Scope, least: Role = "write"): void {
  if (canWrite(repo, token, scope, least)) return;
  if (token === repo.hub.anonymous) throw new ApiError(401, "Requires authentication");
  if (token.permissions && token.permissions[scope] !== "write") throw notAccessible(token);
  const graphqlMessage = `${token.account.login} does not have the correct permissions to execute this mutation`;
  // REST hides a repository's git data and settings from those who may not change them.
  if (scope === "issues" || scope === "pull_requests") {
    throw new ApiError(403, `Must have ${least} access to this repository.`, { graphqlMessage });
  }
  throw new ApiError(404, "Not Found", { type: "FORBIDDEN", graphqlMessage });
}

export function requireCollaboratorView(repo: Repository, token: Token): void {
  if (token.account.kind === "Bot" || hasRole(repo, token.account, "write")) return;
  throw new ApiError(403, "Must have push access to view repository collaborators.");
}

/** A relationship, which says nothing about permission. */
export function association(repo: Repository, account: Account): string {
  if (account.login === repo.owner) return "OWNER";
  return repo.roles.has(account) ? "COLLABORATOR" : "NONE";
}
