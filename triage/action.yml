name: Swarm triage
description: Works out where agents' pull requests stand, and publishes the swarm/review status, labels and a comment.
branding:
  icon: check-circle
  color: yellow

inputs:
  token:
    description: The token for GitHub's API.
    default: ${{ github.token }}
  dry-run:
    description: Decide and report as usual, and write nothing.
    default: "false"
  pr:
    description: A pull request's number. By default, whatever the event is about, or else everything.

outputs:
  result:
    description: The JSON that `swarm triage --json` prints.
  outcome:
    description: "`done`, or how it stopped: `failed`, `usage` or `refused`."
  issue:
    description: The issue's number. This output and those below are empty unless exactly one issue was triaged.
  gate:
    description: "`open` or `shut`."
  step:
    description: "What happens next: `amend`, `repair`, `review`, `merge`, `wait`, `hand_off`, `handed_off` or `unknown`."
  rounds:
    description: How many review rounds are spent.

runs:
  using: node24
  main: ../dist/triage.cjs
