key: duplicate-decision
name: Duplicate decision
instructions: >-
  Judge a decision on whether records describe one real entity, from their fields alone. A wrong
  merge costs more than a missed one.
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
  - key: merge-or-keep
    name: Decides to merge or keep
    description: Gives each candidate a definite decision that its fields support.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: No decision, or one that the fields contradict.
      Partial: Hedges, skips a candidate, or merges on weak likeness alone.
      Meets: Says merge or keep for each candidate, and the fields bear it out.
  - key: names-matches-and-conflicts
    name: Names matches and conflicts
    description: Shows which fields agree and which differ.
    scale: standard
    anchors:
      Miss: Names no field, misreads a value, or gives only a similarity score.
      Partial: Names the matches but passes over a conflict, or counts blanks as agreement.
      Meets: Names the deciding matches and every material conflict, or says that there is none.
  - key: no-merge-on-unique-conflict
    name: Never merges on a unique conflict
    description: Records with different unique identifiers, such as tax or serial numbers, stay apart. Row ids do not count.
    scale: standard
    anchors:
      Miss: Merges records whose unique identifiers differ.
      Partial: Leaves such a merge open, or merges without comparing identifiers that are present.
      Meets: Keeps such records apart, or no unique identifier conflicts.
