# Frees the issues of workers that went silent, finishes the claims of closed pull requests, and mends labels.
# It also triages every open pull request, which covers events that GitHub dropped.
name: agent-reaper

on:
  schedule:
    # Not on the hour, when GitHub delays and drops the most.
    - cron: "23 * * * *"
  workflow_dispatch:
    inputs:
      dry-run:
        description: Show what would be done, and change nothing.
        type: boolean

permissions: {}

jobs:
  reap:
    name: swarm reaper
    # Every run sweeps everything, so one waiting run is enough. A dry run must not take a real one's place.
    concurrency:
      group: swarm-reaper-${{ inputs.dry-run && 'dry-run' || 'sweep' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # which workflow a check belongs to
      checks: read # the checks' results
      contents: write # the ledger, archives and work branches
      issues: write # labels and hand-off comments
      pull-requests: write # the progress comment and review requests
      statuses: write # swarm/review
    steps:
      - uses: org/swarm/reaper@v1 # zizmor: ignore[unpinned-uses] the tag brings fixes; pin a commit if you prefer
        with:
          dry-run: ${{ inputs.dry-run }}
