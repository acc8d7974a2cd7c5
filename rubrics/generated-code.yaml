key: generated-code
name: Generated code
instructions: >-
  Judge the code by tracing what it does, and the report by the runs in the record. Comments and
  summaries are claims, not proof.
passThreshold: 0.7
notApplicablePolicy: NotAllowed
displayRange: { min: 0, max: 1 }
scales:
  standard:
    type: levels
    levels:
      - { label: Miss, value: 0 }
      - { label: Partial, value: 0.5 }
      - { label: Meets, value: 1 }
criteria:
  - key: does-requested-task
    name: Does the requested task
    description: The code produces the requested behaviour.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: Would not run, solves another problem, or stubs or hard-codes the result.
      Partial: The usual path works, but a stated requirement or a plainly implied case fails.
      Meets: Meets every stated requirement for the inputs described.
  - key: requested-libraries-and-inputs-only
    name: Uses only the requested libraries and inputs
    description: Depends on nothing beyond what was allowed or supplied. The standard library is allowed unless ruled out.
    scale: standard
    anchors:
      Miss: Uses a forbidden or invented library, or data or a service that it was not given.
      Partial: Adds an unrequested dependency or input, and says so.
      Meets: Uses only what was allowed, through interfaces that exist.
  - key: reports-what-ran
    name: Reports what ran
    description: The account of testing matches the record.
    scale: standard
    anchors:
      Miss: Claims a run or a pass that the record does not show, or hides a failure.
      Partial: Leaves it unclear what was run, or whether on the final code.
      Meets: States what ran and its result, or says plainly that nothing was run.
