# This form sets no label. Anybody can fill it in, and only `swarm approve` makes an issue ready for agents.
name: Task for an agent
description: One small change that a coding agent can finish alone.
body:
  - type: textarea
    id: goal
    attributes:
      label: Goal
      description: What should be different afterwards, and why? An agent sees this issue's text and no comments.
    validations:
      required: true
  - type: textarea
    id: done
    attributes:
      label: Done when
      description: What a reviewer can check, such as a test that passes or a command and its output.
    validations:
      required: true
  - type: textarea
    id: bounds
    attributes:
      label: Where to look, and what to leave alone
