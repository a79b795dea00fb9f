/** Rulesets and classic protection. The two never show through each other's fields. */
import { canWrite, notAccessible } from "../model/access.ts";
import type { Repository } from "../model/repository.ts";
import { activeRulesets, findRule, requireRulesAvailable, requiredChecks } from "../model/rules.ts";
import type { Protection, Rule, Ruleset } from "../model/types.ts";
import { camelCase, connection, paged, pascalCase, type Context, type Paging, type View } from "./view.ts";

function parametersView({ type, parameters }: Rule): View | null {
  if (!parameters) return null;
  return {
    ...Object.fromEntries(Object.entries(parameters).map(([key, value]) => [camelCase(key), value])),
    __typename: `${pascalCase(type)}Parameters`,
    allowedMergeMethods: parameters.allowed_merge_methods?.map((method) => method.toUpperCase()),
    requiredStatusChecks: parameters.required_status_checks?.map(({ context, integration_id }) => ({
      context,
      integrationId: integration_id,
    })),
  };
}

function ruleView(ruleset: Ruleset, rule: Rule): View {
  return {
    id: `Rule:${ruleset.id}:${rule.type}`,
    type: rule.type.toUpperCase(),
    parameters: () => parametersView(rule),
    repositoryRuleset: () => rulesetView(ruleset),
  };
}

function rulesetView(ruleset: Ruleset): View {
  return {
    id: `Ruleset:${ruleset.id}`,
    databaseId: ruleset.id,
    name: ruleset.name,
    enforcement: ruleset.enforcement.toUpperCase(),
    target: ruleset.target.toUpperCase(),
    conditions: { refName: ruleset.conditions.ref_name },
    rules: paged(
      () => ruleset.rules,
      (rule) => ruleView(ruleset, rule),
    ),
  };
}

export function rulesetsConnection(repo: Repository, paging: Paging): View {
  requireRulesAvailable(repo);
  return connection(repo.rulesets, paging, rulesetView);
}

function protectionView(pattern: string, { rules, enforceAdmins }: Protection): View {
  const reviews = findRule(rules, "pull_request")?.parameters;
  const checks = findRule(rules, "required_status_checks")?.parameters;
  return {
    pattern,
    isAdminEnforced: enforceAdmins,
    allowsDeletions: !findRule(rules, "deletion"),
    allowsForcePushes: !findRule(rules, "non_fast_forward"),
    blocksCreations: false,
    requiresApprovingReviews: reviews !== undefined,
    requiredApprovingReviewCount: reviews?.required_approving_review_count,
    requiresCodeOwnerReviews: reviews?.require_code_owner_review ?? false,
    requiresConversationResolution: rules.some(({ parameters }) => parameters?.required_review_thread_resolution),
    requiresStatusChecks: checks !== undefined,
    requiresStrictStatusChecks: checks?.strict_required_status_checks_policy ?? false,
    requiredStatusCheckContexts: requiredChecks(rules).map(({ context }) => context),
    requiresLinearHistory: Boolean(findRule(rules, "required_linear_history")),
    requiresSignatures: Boolean(findRule(rules, "required_signatures")),
    viewerCanPush: true,
  };
}

export function refRuleFields(repo: Repository, branch: string): View {
  const protection = repo.protections.get(branch);
  const classic = () => protection && protectionView(branch, protection);
  return {
    rules(paging: Paging) {
      requireRulesAvailable(repo);
      const views = activeRulesets(repo, branch).flatMap((set) => set.rules.map((rule) => ruleView(set, rule)));
      return connection(views, paging, (view) => view);
    },
    refUpdateRule: classic,
    branchProtectionRule(_: unknown, { token }: Context) {
      if (protection && token.permissions && !token.permissions.administration) throw notAccessible(token);
      return token.account.kind === "Bot" || canWrite(repo, token, "administration", "admin") ? classic() : null;
    },
  };
}
