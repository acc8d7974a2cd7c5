key: catalog-contract
name: Catalog contract
instructions: >-
  Judge a proposed catalog entry, a tool or a skill, as a caller who has only its description to
  go on.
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
  - key: names-capability-inputs-outputs
    name: Names capability, inputs and outputs
    description: Says what it does, what it takes and what it gives back.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: The capability is vague, or inputs or outputs are missing.
      Partial: All three appear, but a caller must guess a type, a unit or what is required.
      Meets: One clear capability, each input with its type and whether it is required, and the result's shape.
  - key: states-limits
    name: States its limits
    description: Says what it will not do, what it changes and how it fails.
    scale: standard
    anchors:
      Miss: States no limit, or conceals a side effect.
      Partial: Gives general cautions, or omits a limit that a caller would soon meet.
      Meets: Gives concrete bounds, side effects, needed permissions and failure behaviour, where each exists.
  - key: names-overlap
    name: Names any overlap
    description: Says how it relates to entries already in the catalog.
    scale: standard
    anchors:
      Miss: Duplicates an entry without saying so, or shows no sign of having looked.
      Partial: Names similar entries, but not when to choose which.
      Meets: Names the nearest entries and the difference, or reports a search that found none.
