//! A branch's rules and a commit's checks, which pull requests and the default branch both have.

use serde_json::Value;
use swarm_model::{BranchRules, Check, CheckState, MergeMethod, RequiredCheck, Stop};

use crate::GitHub;
use crate::query::{List, actor, items, read, take};

fn rule_list() -> List {
    let selection = "type parameters{...on RequiredStatusChecksParameters{requiredStatusChecks{context integrationId}} \
                     ...on PullRequestParameters{allowedMergeMethods}}";
    List { owner_type: "Ref", field: "rules(".into(), selection: selection.into() }
}

fn check_list() -> List {
    let selection = "...on CheckRun{databaseId name status conclusion startedAt completedAt detailsUrl title text \
                     checkSuite{app{slug databaseId} workflowRun{event workflow{name}}}} \
                     ...on StatusContext{context state description createdAt targetUrl creator{login}}";
    List { owner_type: "StatusCheckRollup", field: "contexts(".into(), selection: selection.into() }
}

/// To select on a `Ref`.
pub(crate) fn rules_selection() -> String {
    let classic = "refUpdateRule{requiredStatusCheckContexts requiresLinearHistory requiresSignatures}";
    format!("id {} {classic}", rule_list().first("rules", 100))
}

/// To select on a commit or a pull request.
pub(crate) fn checks_selection() -> String {
    format!("statusCheckRollup{{id commit{{oid}} {}}}", check_list().first("contexts", 100))
}

impl GitHub {
    pub(crate) async fn rules(&self, branch: &mut Value) -> Result<BranchRules, Stop> {
        if !branch["rules"].is_null() {
            self.complete(branch, "rules", &rule_list()).await?;
        }
        let classic = &branch["refUpdateRule"];
        let has = |kind: &str| items(&branch["rules"]).any(|rule| rule["type"] == kind);
        let required =
            |name: &Value, app: &Value| Some(RequiredCheck { name: name.as_str()?.into(), app_id: app.as_u64() });
        let mut rules = BranchRules {
            required_checks: items(&classic["requiredStatusCheckContexts"])
                .filter_map(|name| required(name, &Value::Null))
                .collect(),
            forbidden_methods: Vec::new(),
            merge_queue: has("MERGE_QUEUE"),
            signed_commits: has("REQUIRED_SIGNATURES") || classic["requiresSignatures"] == true,
        };
        if has("REQUIRED_LINEAR_HISTORY") || classic["requiresLinearHistory"] == true {
            rules.forbidden_methods.push(MergeMethod::Merge);
        }
        for parameters in items(&branch["rules"]).map(|rule| &rule["parameters"]) {
            let checks = items(&parameters["requiredStatusChecks"]);
            rules
                .required_checks
                .extend(checks.filter_map(|check| required(&check["context"], &check["integrationId"])));
            if let Some(allowed) = read::<Option<Vec<MergeMethod>>>(parameters["allowedMergeMethods"].clone())? {
                let all = [MergeMethod::Squash, MergeMethod::Merge, MergeMethod::Rebase];
                rules.forbidden_methods.extend(all.into_iter().filter(|method| !allowed.contains(method)));
            }
        }
        Ok(rules)
    }

    /// The checks of a node that selected [`checks_selection`].
    pub(crate) async fn checks(&self, node: &mut Value) -> Result<Vec<Check>, Stop> {
        let mut rollup = take(node, "statusCheckRollup");
        if rollup.is_null() {
            return Ok(Vec::new());
        }
        self.complete(&mut rollup, "contexts", &check_list()).await?;
        items(&rollup["contexts"]).map(check).collect()
    }
}

fn check(node: &Value) -> Result<Check, Stop> {
    let first = |keys: &[&str]| keys.iter().map(|key| &node[key]).find(|it| !it.is_null()).cloned().unwrap_or_default();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let finished = node["status"].is_null() || node["status"] == "COMPLETED";
    let state = match first(&["conclusion", "state"]).as_str().filter(|_| finished) {
        Some("SUCCESS") => CheckState::Passed,
        Some("NEUTRAL" | "SKIPPED") => CheckState::Skipped,
        // A run that awaits a person's approval is nothing that a repair could mend.
        None | Some("PENDING" | "EXPECTED" | "ACTION_REQUIRED") => CheckState::Pending,
        Some(_) => CheckState::Failed,
    };
    let suite = &node["checkSuite"];
    Ok(Check {
        name: read(first(&["name", "context"]))?,
        state,
        at: read(first(&["completedAt", "startedAt", "createdAt"]))?,
        id: node["databaseId"].as_u64(),
        source: text(&suite["app"]["slug"]).or_else(|| Some(actor(&node["creator"])?.login)),
        app_id: suite["app"]["databaseId"].as_u64(),
        workflow: text(&suite["workflowRun"]["workflow"]["name"]),
        event: text(&suite["workflowRun"]["event"]),
        description: ["description", "title", "text"]
            .iter()
            .filter_map(|key| node[key].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
        url: text(&first(&["detailsUrl", "targetUrl"])),
    })
}
