/** Rulesets and classic protection: which rules bind a branch, who may bypass them, and what a ref update breaks. */
import { ZERO_OID } from "../git/objects.ts";
import { HEADS } from "../git/ref-table.ts";
import { hasRole, requireWrite } from "./access.ts";
import { unmetChecks } from "./checks.ts";
import { ApiError, required } from "./errors.ts";
import type { Repository } from "./repository.ts";
import type { RequiredCheck, Role, Rule, Ruleset, Token } from "./types.ts";

const BYPASS_ROLES: Record<number, Role> = { 2: "maintain", 4: "write", 5: "admin" };

const DEFAULT_PARAMETERS: Record<string, object> = {
  pull_request: {
    required_approving_review_count: 0,
    require_code_owner_review: false,
    require_last_push_approval: false,
    dismiss_stale_reviews_on_push: false,
    required_review_thread_resolution: false,
    allowed_merge_methods: ["merge", "squash", "rebase"],
  },
  required_status_checks: { strict_required_status_checks_policy: false, do_not_enforce_on_create: false },
  merge_queue: {
    check_response_timeout_minutes: 60,
    grouping_strategy: "ALLGREEN",
    max_entries_to_build: 1,
    max_entries_to_merge: 1,
    merge_method: "MERGE",
    min_entries_to_merge: 1,
    min_entries_to_merge_wait_minutes: 0,
  },
};

const rulesAvailable = (repo: Repository) => !(repo.settings.private && repo.plan === "free");

export function requireRulesAvailable(repo: Repository): void {
  if (rulesAvailable(repo)) return;
  throw new ApiError(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.");
}

/** Creates a ruleset, or changes `existing`. */
export function saveRuleset(repo: Repository, token: Token, input: Partial<Ruleset>, existing?: Ruleset): Ruleset {
  requireWrite(repo, token, "administration", "admin");
  requireRulesAvailable(repo);
  const merged = { ...existing, ...input };
  if (repo.rulesets.some((other) => other !== existing && other.name === merged.name)) {
    throw new ApiError(422, "Validation Failed", { errors: ["Name must be unique"] });
  }
  const ruleset: Ruleset = {
    id: existing?.id ?? repo.hub.nextId() % 1_000_000,
    name: required(merged.name, "name"),
    enforcement: required(merged.enforcement, "enforcement"),
    target: merged.target ?? "branch",
    conditions: { ref_name: { include: [], exclude: [], ...merged.conditions?.ref_name } },
    bypass_actors: merged.bypass_actors ?? [],
    rules: (merged.rules ?? []).map(({ type, parameters }) => ({
      type,
      parameters: DEFAULT_PARAMETERS[type] ? { ...DEFAULT_PARAMETERS[type], ...parameters } : parameters,
    })),
  };
  if (existing) Object.assign(existing, ruleset);
  else repo.rulesets.push(ruleset);
  repo.hub.record("rules", repo, token.account, { ruleset: structuredClone(ruleset) });
  return existing ?? ruleset;
}

function matchesRef(repo: Repository, pattern: string, branch: string): boolean {
  if (pattern === "~ALL") return true;
  if (pattern === "~DEFAULT_BRANCH") return branch === repo.settings.default_branch;
  const wildcards: Record<string, string> = { "**/": "(.*/)?", "**": "[^/]*", "*": "[^/]*", "?": "[^/]" };
  const source = pattern.replace(/\*\*\/?|[^\w/]/g, (text) => wildcards[text] ?? `\\${text}`);
  return new RegExp(`^${source}$`).test(HEADS + branch);
}

export function activeRulesets(repo: Repository, branch: string): Ruleset[] {
  const matches = (pattern: string) => matchesRef(repo, pattern, branch);
  return (rulesAvailable(repo) ? repo.rulesets : []).filter(
    ({ enforcement, target, conditions: { ref_name } }) =>
      enforcement === "active" &&
      target === "branch" &&
      ref_name.include.some(matches) &&
      !ref_name.exclude.some(matches),
  );
}

export type Bypasser = { token: Token; viaPull: boolean };

function bypasses(repo: Repository, ruleset: Ruleset, { token: { account }, viaPull }: Bypasser): boolean {
  return ruleset.bypass_actors.some(({ actor_type, actor_id, bypass_mode }) => {
    if (bypass_mode === "pull_request" && !viaPull) return false;
    if (actor_type === "Integration") return actor_id === account.appId;
    if (actor_type === "OrganizationAdmin") return hasRole(repo, account, "admin");
    const role = actor_type === "RepositoryRole" ? BYPASS_ROLES[actor_id ?? 0] : undefined;
    return role !== undefined && hasRole(repo, account, role);
  });
}

/** Every rule on `branch`, from both sources, less those that `actor` may bypass. */
export function rulesFor(repo: Repository, branch: string, actor?: Bypasser): Rule[] {
  const rulesets = activeRulesets(repo, branch).filter((ruleset) => !actor || !bypasses(repo, ruleset, actor));
  const classic = rulesAvailable(repo) ? repo.protections.get(branch) : undefined;
  const exempt = actor && !classic?.enforceAdmins && hasRole(repo, actor.token.account, "admin");
  return [...rulesets.flatMap((ruleset) => ruleset.rules), ...(classic && !exempt ? classic.rules : [])];
}

export const findRule = (rules: Rule[], type: string): Rule | undefined => rules.find((rule) => rule.type === type);

export function requiredChecks(rules: Rule[]): RequiredCheck[] {
  return rules.flatMap((rule) => rule.parameters?.required_status_checks ?? []);
}

/** Why moving `branch` directly, with no pull request, is refused. */
export function updateViolation(repo: Repository, token: Token, branch: string, from: string, to: string) {
  const rules = rulesFor(repo, branch, { token, viaPull: false });
  const has = (type: string) => findRule(rules, type);
  if (rules.length === 0) return undefined;
  if (to === ZERO_OID) return has("deletion") && "Cannot delete this branch";
  if (from === ZERO_OID) {
    if (has("creation")) return "Cannot create ref due to creations being restricted.";
  } else {
    if (has("update")) return "Cannot update this protected ref.";
    if (has("non_fast_forward") && !repo.graph.isAncestor(from, to)) return "Cannot force-push to this branch";
    if (has("merge_queue")) return "Changes must be made through the merge queue";
    if (has("pull_request")) return "Changes must be made through a pull request.";
  }
  const [unmet] = unmetChecks(repo, to, requiredChecks(rules));
  if (unmet) return `Required status check "${unmet.context}" is ${unmet.state}.`;
  const added = repo.graph.range(from === ZERO_OID ? repo.tip() : from, to);
  if (has("required_signatures") && added.some(({ signed }) => !signed))
    return "Commits must have verified signatures.";
  if (has("required_linear_history") && added.some(({ parents }) => parents.length > 1)) {
    return "This branch must not contain merge commits.";
  }
  return undefined;
}
