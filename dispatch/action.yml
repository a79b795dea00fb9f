name: Swarm dispatch
description: Sweeps, and gives the next jobs of `swarm run` as a job matrix, for one worker on each runner.
branding:
  icon: play
  color: yellow

inputs:
  token:
    description: The token for GitHub's API. Review bots ignore a request from the workflow's own.
    default: ${{ github.token }}
  dry-run:
    description: Decide and report as usual, and write nothing.
    default: "false"
  slots:
    description: How many agents may be at work at once, with those that already are. By default, `run.slots`.

outputs:
  result:
    description: The JSON that `swarm run --dry-run --json` prints, with the matrix.
  outcome:
    description: "`done`, or how it stopped: `failed` or `usage`."
  matrix:
    description: 'For `strategy.matrix`: `{"include": [{"issue": 7, "purpose": "build"}]}`. It holds at most one merge.'
  count:
    description: The number of entries. GitHub refuses an empty matrix, so skip the job at 0.

runs:
  using: node24
  main: ../dist/dispatch.cjs
