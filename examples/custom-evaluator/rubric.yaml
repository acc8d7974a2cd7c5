name: Uses the approved answer
evaluator: WordOverlap
settings:
  extensions:
    WordOverlap: { ignore: [a, an, the, of, to] }
passThreshold: 0.6
scales:
  percent: { type: numeric, min: 0, max: 100, step: 1 }
criteria:
  - key: overlap
    name: Words of the approved answer
    scale: percent
