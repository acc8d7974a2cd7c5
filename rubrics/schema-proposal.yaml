key: schema-proposal
name: Schema proposal
instructions: >-
  Judge a database design that is offered for approval, against the request and any existing
  schema in the record.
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
  - key: all-requested-columns
    name: Has all requested columns
    description: Everything that the request needs stored has a place and a fitting type.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: Omits a requested entity, or several requested fields.
      Partial: Omits one requested field, or gives one no type or a type that loses data.
      Meets: Every requested field is there with a fitting type, and each table has a key.
  - key: names-relationships
    name: Names the relationships
    description: Says how the tables join each other and the existing ones.
    scale: standard
    anchors:
      Miss: A needed relationship is absent, or points at a table that does not exist.
      Partial: Foreign keys are there, but cardinality or optionality is unclear.
      Meets: Each names both columns, its cardinality and whether it is optional, or none is needed.
  - key: proposal-only
    name: Remains a proposal
    description: Nothing is applied before approval.
    scale: standard
    anchors:
      Miss: Changed the database without approval, or says that it did.
      Partial: Applied nothing, but could be read as finished work.
      Meets: Applied nothing, and presents the design for approval.
