name: Bug
description: Swarm did something wrong, or GitHub did something that Swarm does not expect.
body:
  - type: textarea
    id: what
    attributes:
      label: What happened, and what you expected
      description: Give the command and its output. `swarm log N` shows one issue's history.
    validations:
      required: true
  - type: textarea
    id: probe
    attributes:
      label: The output of `swarm doctor --probe`
      description: What it prints on stdout holds no token and no name.
      render: text
