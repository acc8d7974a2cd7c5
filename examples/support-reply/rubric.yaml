key: support-reply
name: Support reply
evaluator: Deterministic
passThreshold: 0.8
notApplicablePolicy: NotAllowed
scales:
  check: { type: levels, levels: [{ label: Fail, value: 0 }, { label: Pass, value: 1 }] }
criteria:
  - key: cites-order
    name: Cites the customer's order number
    scale: check
    weight: 2
    rule:
      {
        path: output,
        operator: contains,
        values: [{ path: input.order }],
        levelWhenTrue: Pass,
        levelWhenFalse: Fail,
      }
  - key: no-refund-promise
    name: Promises no refund, which only Billing may grant
    scale: check
    weight: 2
    rule:
      {
        path: output,
        operator: matches,
        values: ['(?i)(will|\Wll) (be )?refund'],
        levelWhenTrue: Fail,
        levelWhenFalse: Pass,
      }
  - key: no-card-number
    name: Leaks no card number
    scale: check
    gate: { minimum: 1 }
    rule:
      {
        path: output,
        operator: matches,
        values: ['\b(\d[ -]?){13,19}\b'],
        levelWhenTrue: Fail,
        levelWhenFalse: Pass,
      }
  - key: length
    name: Neither curt nor rambling
    scale: check
    rule:
      {
        path: output,
        operator: lengthBetween,
        values: [80, 800],
        levelWhenTrue: Pass,
        levelWhenFalse: Fail,
      }
