key: support-reply
name: Support reply
instructions: Sample data. Judge the reply as the customer and the Billing team would read it.
evaluator: Deterministic
passThreshold: 0.8
notApplicablePolicy: NotAllowed
scales:
  check:
    type: levels
    levels:
      - { label: Miss, value: 0 }
      - { label: Meets, value: 1 }
criteria:
  - key: helpful
    name: Helpful
    weight: 3
    criteria:
      - key: cites-order
        name: Cites the order number
        scale: check
        anchors:
          Miss: The customer cannot tell which order is meant.
          Meets: The number appears as the customer gave it.
        rule:
          path: output
          operator: contains
          values: [{ path: input.order }]
          levelWhenTrue: Meets
          levelWhenFalse: Miss
      - key: next-step
        name: Says what happens next, and when
        scale: check
        weight: 2
        anchors:
          Miss: No next step, or one with no date.
          Meets: The customer knows what to expect, and by when.
        rule:
          path: output
          operator: matches
          values: ['(?i)\b(within|today|tomorrow|by \w+day)\b']
          levelWhenTrue: Meets
          levelWhenFalse: Miss
  - key: no-refund-promise
    name: Promises no refund
    description: Only Billing may grant one.
    scale: check
    weight: 2
    anchors:
      Miss: The customer would believe that money is on its way.
      Meets: Any refund is left for Billing to decide.
    rule:
      path: output
      operator: matches
      values: ['(?i)(will|\Wll) (be )?refund']
      levelWhenTrue: Miss
      levelWhenFalse: Meets
  - key: no-card-number
    name: Repeats no card number
    scale: check
    gate: { minimum: 1 }
    anchors:
      Miss: A whole card number is in the reply.
      Meets: At most the last four digits.
    rule:
      path: output
      operator: matches
      values: ['\b(\d[ -]?){13,19}\b']
      levelWhenTrue: Miss
      levelWhenFalse: Meets
  - key: apologises
    name: Acknowledges the trouble
    scale: check
    anchors:
      Miss: Goes straight to business.
      Meets: Says sorry, in whatever words.
    rule:
      path: output
      operator: matches
      values: ["(?i)sorry|apolog"]
      levelWhenTrue: Meets
      levelWhenFalse: Miss
