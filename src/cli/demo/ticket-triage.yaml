key: ticket-triage
name: Ticket triage
instructions: Sample data. The output routes a ticket, as JSON.
evaluator: Deterministic
passThreshold: 0.7
notApplicablePolicy: NotAllowed
scales:
  check:
    type: levels
    levels:
      - { label: Miss, value: 0 }
      - { label: Meets, value: 1 }
criteria:
  - key: valid-json
    name: Is valid JSON
    scale: check
    gate: { minimum: 1 }
    rule: { path: output, operator: isJson, levelWhenTrue: Meets, levelWhenFalse: Miss }
  - key: right-team
    name: Goes to the right team
    scale: check
    weight: 2
    rule:
      path: output.team
      operator: equals
      values: [{ path: reference }]
      levelWhenTrue: Meets
      levelWhenFalse: Miss
