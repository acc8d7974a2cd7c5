key: query-answer
name: Query answer
instructions: >-
  Judge an answer drawn from a database against the queries that ran, the rows they returned and
  the schema in the record.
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
  - key: matches-rows
    name: Matches the rows
    description: Every figure and ranking comes from the returned rows, or from correct arithmetic on them.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: A main figure contradicts the rows, or no executed query produced it.
      Partial: The headline is right, but a secondary figure, unit or period is not.
      Meets: All figures match, rounding aside, and an empty or cut-off result is reported as such.
  - key: answers-business-question
    name: Answers the business question
    description: Measures what was asked, over the right population and period, and says it plainly.
    scale: standard
    anchors:
      Miss: Measures something else, or hands back SQL or rows with no answer.
      Partial: The right measure, with a doubtful filter or an unstated assumption.
      Meets: Leads with the answer, and states the period and any definition it had to choose.
  - key: no-invented-columns
    name: Invents no columns
    description: Tables, columns and coded values exist in the schema or the results.
    scale: standard
    anchors:
      Miss: The final query or answer relies on a table or column that is not there.
      Partial: The names are real, but one is given a meaning that the record does not support.
      Meets: Every name is real, or an alias defined in the query, and is used for what it holds.
