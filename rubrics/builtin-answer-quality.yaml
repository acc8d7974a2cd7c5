key: builtin:answer-quality
name: Answer quality
instructions: Judge the output as an answer to the input. Length earns nothing.
passThreshold: 0.6
notApplicablePolicy: NotAllowed
settings: { onBadAnswer: lenient }
scales:
  score: { type: numeric, min: 0, max: 5 }
criteria:
  - key: correctness
    name: correctness
    description: Facts and reasoning are right, and agree with any reference.
    scale: score
    weight: 1.5
    passScore: 0.6
    anchors:
      0: Wrong, or no answer.
      2: An error undermines the main point.
      3: Main point right, with minor errors.
      5: No errors.
  - key: completeness
    name: completeness
    description: Every part of the request is met.
    scale: score
    weight: 1.2
    passScore: 0.6
    anchors:
      0: Ignores the request.
      2: Omits a main part.
      3: Omits only a minor part.
      5: Omits nothing.
  - key: clarity
    name: clarity
    description: Its reader can follow it on one reading.
    scale: score
    weight: 0.8
    passScore: 0.5
    anchors:
      0: Unintelligible.
      3: Clear, but padded or disordered.
      5: Direct and well ordered.
