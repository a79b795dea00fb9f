name: Swarm scope guard
description: Measures a pull request against its size budget, and says whether a push changed more than formatting.
branding:
  icon: scissors
  color: yellow

inputs:
  token:
    description: The token for GitHub's API. Read permission is enough.
    default: ${{ github.token }}
  dry-run:
    description: Changes nothing, since this Action only reads.
    default: "false"
  fail-over-budget:
    description: Fail the step when the change is over its budget, or cannot be counted in full.
    default: "false"
  pr:
    description: A pull request's number. By default, the event's.
  size:
    description: A size to use in place of the labels, such as `M`.
  since:
    description: An earlier head, to classify the change since. By default, the head before the event's push.

outputs:
  result:
    description: The JSON that `swarm scope --pr N --json` prints.
  outcome:
    description: "`done`, or how it stopped: `failed`, `usage` or `refused`."
  added:
    description: Added lines that count against the budget.
  deleted:
    description: Deleted lines, which do not.
  budget:
    description: The budget in lines; empty if there is none.
  over-budget:
    description: "`true` or `false`; empty if that is unknown."
  material:
    description: Whether the push changed the pull request's own change; empty if there is no earlier head.

runs:
  using: node24
  main: ../dist/scope-guard.cjs
