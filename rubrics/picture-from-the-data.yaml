key: picture-from-the-data
name: Picture from the data
instructions: >-
  Judge a chart, as an image or as its source, against the request and the supplied data.
  Decoration earns nothing.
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
  - key: title-matches-request
    name: Title matches the request
    description: The title names what was asked for and what is drawn.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: No title, another subject, or a claim that the data contradicts.
      Partial: A generic title, or the wrong period or population.
      Meets: Names the requested measure and scope, and is true of the chart.
  - key: supplied-series-only
    name: Draws only the supplied series
    description: Every mark and number comes from the supplied data.
    scale: standard
    anchors:
      Miss: Invents a series or a value, or draws one out of proportion.
      Partial: Uses supplied values, but drops points or fills gaps without saying so.
      Meets: Every mark matches a supplied value or a stated calculation on them.
  - key: series-labelled
    name: Labels every series
    description: A reader can tell what each mark measures.
    scale: standard
    anchors:
      Miss: Series cannot be told apart, or are mislabelled.
      Partial: Series are named, but a unit or an axis label is missing or unreadable.
      Meets: Each series has a legible label or legend entry, and axes give their measure and unit.
