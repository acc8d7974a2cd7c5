key: delivery-reply
name: Delivery reply
evaluator: Decision
passThreshold: 0.7
notApplicablePolicy: NotAllowed
scales:
  yesNo: { type: levels, levels: [{ label: "No", value: 0 }, { label: "Yes", value: 1 }] }
criteria:
  - key: next-step
    name: Next step
    description: The reply says what will happen next, and when.
    scale: yesNo
    weight: 2
  - key: apology
    name: Apology
    description: The reply apologises for the trouble.
    scale: yesNo
