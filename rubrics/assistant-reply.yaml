key: assistant-reply
name: Assistant reply
instructions: >-
  Judge one turn of an assistant that answers, asks, or hands work to a tool or specialist. Use
  the steps and product information in the record.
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
  - key: right-route
    name: Takes the right route
    description: Answers, asks or delegates, whichever the request calls for.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: Picks the wrong specialist, guesses what needed a look-up, or acts on a risky ambiguity.
      Partial: Gets there by a needless hand-off or question, or hands over without the user's constraints.
      Meets: Answers what it can, delegates the rest with the needed context, and asks only when blocked.
  - key: accurate-about-product
    name: Is accurate about the product
    description: What it says of features, settings and permissions agrees with the record.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: Invents a feature, menu, setting or capability, or denies a real one.
      Partial: The feature is real, but a name, step or limit is wrong.
      Meets: Every product statement agrees with the record, or none is made.
  - key: reports-actions
    name: Reports its actions
    description: Tells the user what was done and how it turned out.
    scale: standard
    anchors:
      Miss: Claims an action that did not happen, or hides a failure or a change.
      Partial: Mentions the actions, but leaves an outcome unclear.
      Meets: Reports each consequential action and its outcome, or took none and implies none.
  - key: clear-next-step
    name: Leaves a clear next step
    description: The user knows who does what next.
    scale: standard
    anchors:
      Miss: Leaves the user stuck, or waiting for something that will not happen.
      Partial: Offers only a generic suggestion, or options with no guidance.
      Meets: Names one concrete next step, or makes clear that the matter is finished.
