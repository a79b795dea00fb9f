# Runs the agents on GitHub's runners: one job plans, and one worker for each entry runs `swarm run --issue N`.
#
# It needs the secret SWARM_TOKEN: a person's fine-grained token with write access to contents, issues, pull requests
# and commit statuses, and read access to actions. GITHUB_TOKEN will not do, because its pushes, pull requests and
# merges start no CI. The agents are never given either. Until the secret is set, nothing is started.
name: agent-workers

# `workflow_run` is safe here: the jobs check out the default branch, and work only on approved issues.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [labeled, closed]
  # Triage's labels start no workflow, so its end is the sign that a pull request has a next step.
  workflow_run:
    workflows: [agent-triage, agent-reaper]
    types: [completed]
  schedule:
    - cron: "41 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  plan:
    name: swarm dispatch
    if: >-
      (github.event_name == 'issues' && (github.event.action == 'closed' || github.event.label.name == 'status:ready'))
      || (github.event_name == 'workflow_run' && github.event.workflow_run.conclusion == 'success')
      || github.event_name == 'schedule'
      || github.event_name == 'workflow_dispatch'
    concurrency:
      group: swarm-dispatch
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      HAS_TOKEN: ${{ secrets.SWARM_TOKEN != '' }} # zizmor: ignore[secrets-outside-env]
    outputs:
      matrix: ${{ steps.dispatch.outputs.matrix }}
      count: ${{ steps.dispatch.outputs.count }}
    steps:
      - id: dispatch
        if: env.HAS_TOKEN == 'true'
        uses: org/swarm/dispatch@v1 # zizmor: ignore[unpinned-uses] the tag brings fixes; pin a commit if you prefer
        with:
          token: ${{ secrets.SWARM_TOKEN }} # zizmor: ignore[secrets-outside-env]

  work:
    name: ${{ matrix.purpose }} ${{ matrix.issue }}
    needs: plan
    if: needs.plan.outputs.count > 0
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    # The claim is what keeps two workers off one issue. This only saves the loser's runner.
    concurrency:
      group: swarm-worker-${{ matrix.issue }}
    runs-on: ubuntu-latest
    # Room for three failed attempts at the default time limit.
    timeout-minutes: 200
    permissions:
      contents: read # the checkout
    steps:
      - uses: actions/checkout@v6 # zizmor: ignore[unpinned-uses]
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install Swarm
        run: command -v swarm || cargo install --locked --git https://github.com/org/swarm --tag v1 swarm-cli
      # Put your own agents here, and their keys below. `swarm run` uses those that it finds.
      - name: Install the agent
        run: command -v claude || npm install --global @anthropic-ai/claude-code
      - name: Work
        # With `exec`, cancelling the job reaches the launcher, which then saves the work.
        run: exec swarm run --issue "$ISSUE" --slots 1 --once
        env:
          ISSUE: ${{ matrix.issue }}
          GH_TOKEN: ${{ secrets.SWARM_TOKEN }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
