name: Swarm reaper
description: Frees the issues of silent workers, archives their work, finishes ended claims and mends labels.
branding:
  icon: clock
  color: yellow

inputs:
  token:
    description: The token for GitHub's API.
    default: ${{ github.token }}
  dry-run:
    description: Decide and report as usual, and write nothing.
    default: "false"

outputs:
  result:
    description: The JSON that `swarm reap --json` prints.
  outcome:
    description: "`done`, or how it stopped: `failed` or `usage`."
  reaped:
    description: The issues that were taken from a silent worker, as a JSON array of numbers.
  finished:
    description: The issues whose claim ended with its pull request or its issue, as a JSON array of numbers.

runs:
  using: node24
  main: ../dist/reaper.cjs
