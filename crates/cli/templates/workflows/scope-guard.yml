# Measures each pull request against its `size:*` budget, and says whether a push changed what was reviewed.
name: scope-guard

on:
  # `edited` because the description names the issue whose size applies, and the base decides the diff.
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
  # Only so that a merge queue does not wait for this check, if you require it.
  merge_group:

permissions: {}

jobs:
  scope:
    name: swarm scope
    # No label is filtered out here. A skipped job counts as passed, and would replace a failed one.
    if: github.event_name == 'pull_request'
    concurrency:
      group: swarm-scope-${{ github.event.pull_request.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read # the configuration and the diffs
      issues: read # the issue's size label
      pull-requests: read # the changed files
    steps:
      - uses: org/swarm/scope-guard@v1 # zizmor: ignore[unpinned-uses] the tag brings fixes; pin a commit if you prefer
        with:
          fail-over-budget: false
