# Works out where each agent's pull request stands, and publishes the `swarm/review` status.
# Other pull requests and merge-queue commits get a passing status, so the check can be required.
name: agent-triage

# `workflow_run` is safe here: the job checks nothing out, and runs no code from a pull request.
on: # zizmor: ignore[dangerous-triggers]
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, converted_to_draft, closed]
  pull_request_review:
    types: [submitted, edited, dismissed]
  issue_comment:
    types: [created, edited, deleted]
  issues:
    types: [edited, closed, reopened, labeled, unlabeled]
  # Checks that run on Actions send no `check_suite` event, so name each CI workflow here.
  # scope-guard runs on every pull request: its end is the chance to pass a fork's, whose own token cannot write.
  workflow_run:
    workflows: [CI, scope-guard]
    types: [completed]
  check_suite:
    types: [completed]
  status:
  merge_group:
  workflow_dispatch:
    inputs:
      pr:
        description: The pull request's number. Leave it empty for all of them.

permissions: {}

jobs:
  triage:
    name: swarm triage
    # A job costs a whole minute, so events that cannot change a gate start none. A clause for each event, in order:
    # the token can write; an agent's branch; an open pull request, apart from our own comment; a claimed issue or
    # the pause, apart from labels that only Swarm writes; an agent's branch, the default branch's tip, a fork or
    # Dependabot; the same branches, twice.
    # Some start none because another follows: an agent's new pull request (`swarm submit` triages it, and so does the
    # end of scope-guard), a review run's verdict (its claim keeps the gate shut until it submits), and a merge (the
    # issue that it closes).
    # A stranger's review or comment starts none either, or anybody could spend the token's hourly limit.
    if: >-
      (github.event_name == 'pull_request'
        && github.event.pull_request.head.repo.full_name == github.repository
        && github.actor != 'dependabot[bot]'
        && !(github.event.action == 'opened' && startsWith(github.event.pull_request.head.ref, 'agent/issue-'))
        && (github.event.action != 'closed'
          || (startsWith(github.event.pull_request.head.ref, 'agent/issue-') && !github.event.pull_request.merged_at)))
      || (github.event_name == 'pull_request_review'
        && startsWith(github.event.pull_request.head.ref, 'agent/issue-')
        && !(github.event.action == 'submitted'
          && startsWith(github.event.review.body, '<!-- swarm-verdict')
          && contains(github.event.review.body, '"generation":'))
        && (github.event.review.author_association != 'NONE'
          || github.event.sender.type == 'Bot'
          || github.event.repository.private))
      || (github.event_name == 'issue_comment'
        && github.event.issue.pull_request
        && github.event.issue.state == 'open'
        && !startsWith(github.event.comment.body, '<!-- swarm-standing')
        && (github.event.comment.author_association != 'NONE'
          || github.event.sender.type == 'Bot'
          || github.event.repository.private))
      || (github.event_name == 'issues'
        && (contains(toJSON(github.event.issue.labels.*.name), 'in-progress')
          || contains(toJSON(github.event.issue.labels.*.name), 'paused')
          || endsWith(github.event.label.name, 'in-progress')
          || endsWith(github.event.label.name, 'paused'))
        && !(github.event.action == 'labeled' && github.event.label.name == 'status:in-progress')
        && !(github.event.action == 'unlabeled' && github.event.issue.state == 'closed')
        && github.event.label.name != 'status:ready'
        && (!startsWith(github.event.label.name, 'agent:')
          || endsWith(github.event.label.name, 'human')
          || endsWith(github.event.label.name, 'round-2')))
      || (github.event_name == 'workflow_run'
        && (startsWith(github.event.workflow_run.head_branch, 'agent/issue-')
          || github.event.workflow_run.head_sha == github.sha
          || github.event.workflow_run.head_repository.full_name != github.repository
          || github.event.workflow_run.actor.login == 'dependabot[bot]'))
      || (github.event_name == 'check_suite'
        && (startsWith(github.event.check_suite.head_branch, 'agent/issue-')
          || github.event.check_suite.head_branch == github.event.repository.default_branch))
      || (github.event_name == 'status'
        && github.event.context != 'swarm/review'
        && github.event.state != 'pending'
        && (contains(toJSON(github.event.branches.*.name), 'agent/issue-')
          || contains(github.event.branches.*.name, github.event.repository.default_branch)))
      || github.event_name == 'merge_group'
      || github.event_name == 'workflow_dispatch'
    # A waiting run is replaced by a newer one in its group. That loses nothing: each reads the current state.
    concurrency:
      group: >-
        swarm-triage-${{ github.event.pull_request.head.sha
        || github.event.workflow_run.head_sha
        || github.event.check_suite.head_sha
        || github.event.sha
        || (endsWith(github.event.label.name, 'paused') && 'pause')
        || github.event.issue.number
        || github.run_id }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read # which workflow a check belongs to
      checks: read # the checks' results
      contents: write # to finish a closed pull request's claim, cancel an auto-merge or leave the merge queue
      issues: write # labels and hand-off comments
      pull-requests: write # the progress comment and review requests
      statuses: write # swarm/review
    steps:
      - uses: org/swarm/triage@v1 # zizmor: ignore[unpinned-uses] the tag brings fixes; pin a commit if you prefer
        with:
          pr: ${{ inputs.pr }}
