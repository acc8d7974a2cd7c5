key: delivery-reply
name: Delivery reply
passThreshold: 0.7
notApplicablePolicy: NotAllowed
scales:
  yesNo: { type: levels, levels: [{ label: "No", value: 0 }, { label: "Yes", value: 1 }] }
criteria:
  - key: next-step
    name: Next step
    description: The reply names a day or a deadline for what happens next.
    scale: yesNo
    weight: 2
    anchors:
      "No": It gives no day or deadline. A promise to look into it, or to be in touch, is No.
      "Yes": It says that something will happen today, tomorrow, on a named day or within a set time.
  - key: apology
    name: Apology
    description: The reply apologises for the trouble.
    scale: yesNo
