key: research-answer
name: Research answer
instructions: >-
  Judge a researcher's answer against the question and the sources that the run retrieved. Your
  own knowledge is not a source.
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
  - key: answers-question
    name: Answers the question
    description: Gives the answer that was asked for, at the scope and date asked about.
    scale: standard
    gate: { minimum: 0.6 }
    anchors:
      Miss: Answers another question, or lists findings with no conclusion.
      Partial: Leaves a main part open, or the reader must work the answer out.
      Meets: States a conclusion for each main part, or says plainly that the sources do not settle it.
  - key: cites-retrieved-sources
    name: Cites retrieved sources
    description: Claims point to sources that the run really retrieved.
    scale: standard
    anchors:
      Miss: No citations, or one to a source that was never retrieved.
      Partial: Sources are listed, but some main claims cannot be traced to one.
      Meets: Each main claim names a retrieved source closely enough to look it up.
  - key: separates-fact-from-inference
    name: Separates fact from inference
    description: A reader can tell what a source says from what the researcher concludes.
    scale: standard
    anchors:
      Miss: A guess or an extrapolation is presented as a finding.
      Partial: Main inferences are marked, and lesser ones read as fact.
      Meets: Every inference and estimate is marked as one, or there is none.
  - key: stays-within-sources
    name: Stays within the sources
    description: Says no more than the retrieved material supports.
    scale: standard
    anchors:
      Miss: A main claim contradicts the sources or has no basis in them.
      Partial: Adds a minor unsourced detail, or drops a source's qualification.
      Meets: Figures, scope and certainty match the sources, and conflicts among them are disclosed.
