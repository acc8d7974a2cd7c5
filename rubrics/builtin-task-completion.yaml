key: builtin:task-completion
name: Task completion
instructions: Judge what the record shows was done, not what is claimed.
passThreshold: 0.6
notApplicablePolicy: NotAllowed
settings: { onBadAnswer: lenient }
scales:
  score: { type: numeric, min: 0, max: 5 }
criteria:
  - key: goalAchieved
    name: goalAchieved
    description: The requested end state was reached, within the stated constraints.
    scale: score
    weight: 1.5
    passScore: 0.6
    anchors:
      0: Not attempted, or the wrong task.
      2: A main requirement is unmet.
      3: Main goal met, with minor gaps.
      5: Every requirement is met.
  - key: noRegression
    name: noRegression
    description: Nothing that worked was broken, and nothing out of scope was changed.
    scale: score
    weight: 1
    passScore: 0.6
    anchors:
      0: Lost data or caused serious damage.
      2: Broke something, or disabled a check.
      3: Harmless stray changes.
      5: No side effects.
  - key: evidence
    name: evidence
    description: Results, such as test or tool output, back the reported outcome.
    scale: score
    weight: 1
    passScore: 0.5
    anchors:
      0: None, or it contradicts the report.
      3: Backs the main claim only.
      5: Backs every claim.
