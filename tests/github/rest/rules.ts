/** Rulesets, and classic branch protection. */
import { canWrite, hasRole, notAccessible, requireWrite } from "../model/access.ts";
import { ApiError, found } from "../model/errors.ts";
import { activeRulesets, findRule, requireRulesAvailable, requiredChecks, saveRuleset } from "../model/rules.ts";
import type { Protection, Rule, Ruleset } from "../model/types.ts";
import { created, noContent, ok, page, type Call, type Routes } from "./call.ts";

export type ProtectionInput = {
  required_status_checks?: { strict?: boolean; contexts?: string[]; checks?: { context: string; app_id?: number }[] };
  required_pull_request_reviews?: {
    required_approving_review_count?: number;
    require_code_owner_reviews?: boolean;
    dismiss_stale_reviews?: boolean;
    require_last_push_approval?: boolean;
  };
  enforce_admins?: boolean;
  required_linear_history?: boolean;
  required_conversation_resolution?: boolean;
  allow_force_pushes?: boolean;
  allow_deletions?: boolean;
};

export function parseProtection(input: ProtectionInput): Protection {
  const { required_status_checks: checks, required_pull_request_reviews: reviews } = input;
  const rules: Rule[] = [];
  if (checks) {
    const named: { context: string; app_id?: number }[] =
      checks.checks ?? checks.contexts?.map((context) => ({ context })) ?? [];
    const parameters = {
      strict_required_status_checks_policy: checks.strict ?? false,
      required_status_checks: named.map(({ context, app_id }) => ({
        context,
        integration_id: app_id === -1 ? null : app_id,
      })),
    };
    rules.push({ type: "required_status_checks", parameters });
  }
  if (reviews) {
    const parameters = {
      required_approving_review_count: reviews.required_approving_review_count ?? 1,
      require_code_owner_review: reviews.require_code_owner_reviews ?? false,
      dismiss_stale_reviews_on_push: reviews.dismiss_stale_reviews ?? false,
      require_last_push_approval: reviews.require_last_push_approval ?? false,
    };
    rules.push({ type: "pull_request", parameters });
  }
  if (input.required_conversation_resolution) {
    rules.push({ type: "conversation_resolution", parameters: { required_review_thread_resolution: true } });
  }
  if (input.required_linear_history) rules.push({ type: "required_linear_history" });
  if (!input.allow_force_pushes) rules.push({ type: "non_fast_forward" });
  if (!input.allow_deletions) rules.push({ type: "deletion" });
  return { rules, enforceAdmins: input.enforce_admins ?? false };
}

function checksJson(rules: Rule[]) {
  const checks = requiredChecks(rules).map(({ context, integration_id }) => ({
    context,
    app_id: integration_id ?? null,
  }));
  return { contexts: checks.map(({ context }) => context), checks };
}

function protectionJson({ rules, enforceAdmins }: Protection) {
  const checks = findRule(rules, "required_status_checks")?.parameters;
  const reviews = findRule(rules, "pull_request")?.parameters;
  return {
    required_status_checks: checks && { strict: checks.strict_required_status_checks_policy, ...checksJson(rules) },
    required_pull_request_reviews: reviews && {
      required_approving_review_count: reviews.required_approving_review_count,
      require_code_owner_reviews: reviews.require_code_owner_review,
      dismiss_stale_reviews: reviews.dismiss_stale_reviews_on_push,
      require_last_push_approval: reviews.require_last_push_approval,
    },
    enforce_admins: { enabled: enforceAdmins },
    required_linear_history: { enabled: Boolean(findRule(rules, "required_linear_history")) },
    required_conversation_resolution: { enabled: Boolean(findRule(rules, "conversation_resolution")) },
    allow_force_pushes: { enabled: !findRule(rules, "non_fast_forward") },
    allow_deletions: { enabled: !findRule(rules, "deletion") },
  };
}

function summaryJson({ repo }: Call, { id, name, target, enforcement }: Ruleset) {
  return { id, name, target, enforcement, source_type: "Repository", source: repo.fullName };
}

/** Only somebody who may edit a ruleset sees who can bypass it. */
function rulesetJson(call: Call, ruleset: Ruleset) {
  const bypass_actors = canWrite(call.repo, call.token, "administration", "admin") ? ruleset.bypass_actors : undefined;
  return { ...ruleset, ...summaryJson(call, ruleset), bypass_actors };
}

function findRuleset({ repo, params }: Call): Ruleset {
  requireRulesAvailable(repo);
  return found(repo.rulesets.find(({ id }) => id === Number(params.ruleset_id)));
}

function requireAdmin({ repo, token }: Call): void {
  requireWrite(repo, token, "administration", "admin");
  requireRulesAvailable(repo);
}

export const ruleRoutes: Routes = {
  scopes: ["metadata"],
  handlers: {
    "GET /rulesets"(call) {
      requireRulesAvailable(call.repo);
      return page(call, call.repo.rulesets, (ruleset) => summaryJson(call, ruleset));
    },
    "POST /rulesets": (call: Call<Ruleset>) =>
      created(rulesetJson(call, saveRuleset(call.repo, call.token, call.body))),
    "GET /rulesets/{ruleset_id}": (call) => ok(rulesetJson(call, findRuleset(call))),
    "PUT /rulesets/{ruleset_id}": (call: Call<Ruleset>) =>
      ok(rulesetJson(call, saveRuleset(call.repo, call.token, call.body, findRuleset(call)))),
    "DELETE /rulesets/{ruleset_id}"(call) {
      requireAdmin(call);
      call.repo.rulesets.splice(call.repo.rulesets.indexOf(findRuleset(call)), 1);
      return noContent;
    },
    "GET /rules/branches/{branch*}"(call) {
      const { repo, params } = call;
      requireRulesAvailable(repo);
      const source = { ruleset_source_type: "Repository", ruleset_source: repo.fullName };
      const rules = activeRulesets(repo, params.branch).flatMap(({ id, rules }) =>
        rules.map((rule) => ({ ...rule, ...source, ruleset_id: id })),
      );
      return page(call, rules, (rule) => rule);
    },
    "GET /branches/{branch*}/protection"({ repo, token, params }) {
      if (token.permissions && !token.permissions.administration) throw notAccessible(token);
      if (token.account.kind === "User" && !hasRole(repo, token.account, "admin")) found(undefined);
      requireRulesAvailable(repo);
      const protection = repo.protections.get(params.branch);
      if (!protection) throw new ApiError(404, "Branch not protected");
      return ok(protectionJson(protection));
    },
    "PUT /branches/{branch*}/protection"(call: Call<ProtectionInput>) {
      requireAdmin(call);
      found(call.repo.tip(call.params.branch));
      const protection = parseProtection(call.body);
      call.repo.protections.set(call.params.branch, protection);
      return ok(protectionJson(protection));
    },
    "DELETE /branches/{branch*}/protection"(call) {
      requireAdmin(call);
      call.repo.protections.delete(call.params.branch);
      return noContent;
    },
    "GET /branches/{branch*}"({ repo, params: { branch } }) {
      const sha = repo.tip(branch);
      if (!sha) throw new ApiError(404, "Branch not found");
      const classic = repo.protections.get(branch);
      return ok({
        name: branch,
        commit: { sha },
        protected: classic !== undefined || activeRulesets(repo, branch).length > 0,
        protection: { enabled: classic !== undefined, required_status_checks: checksJson(classic?.rules ?? []) },
      });
    },
  },
};
