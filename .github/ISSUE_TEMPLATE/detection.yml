name: Missed or wrong detection
description: An agent was not found, was misnamed, or was found where there is none.
body:
  - type: input
    id: driver
    attributes:
      label: Who ran the command?
      description: The agent and its version, or "a person". Say so if it was a hook or an MCP server.
    validations:
      required: true
  - type: textarea
    id: snapshot
    attributes:
      label: Output of `agent-telemetry --snapshot`
      description: >-
        Run it the same way as the command that went wrong. It holds the names of variables and
        programs, and no values but flags and known markers. Read it before you post it.
      render: json
    validations:
      required: true
  - type: textarea
    id: explain
    attributes:
      label: Output of `agent-telemetry --explain`
      render: text
