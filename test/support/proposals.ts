// What the scripted model says when it is asked to group notes.

export const MODES = [
  { fault: "Rude tone", criterion: "Is polite", notMet: "It scolds.", met: "It is civil." },
  { fault: "No date", criterion: "Gives a date", notMet: "It has no day.", met: "It names a day." },
];

/** `placed` has the faults of each distinct note on a bad output, in order. */
export function grouping(placed, modes = MODES) {
  const byNumber = Object.fromEntries(placed.map((faults, at) => [at + 1, [faults].flat()]));
  return [
    { when: "notes into failure modes", content: JSON.stringify({ modes }) },
    { when: "numbered notes", content: JSON.stringify(byNumber) },
  ];
}
