const levels = (...labels) => ({
  type: "levels",
  levels: labels.map((label, index) => ({ label, value: index / (labels.length - 1) })),
});

/** Two criteria of equal weight; `facts` and `style` add fields to them. */
export const recipeRubric = ({ facts = {}, style = {}, more = [], ...fields } = {}) => ({
  name: "Recipe",
  scales: { truth: levels("Wrong", "Mixed", "Right"), ten: { type: "numeric", min: 0, max: 10 } },
  criteria: [
    { key: "facts", name: "Facts", scale: "truth", ...facts },
    { key: "style", name: "Style", scale: "ten", ...style },
    ...more,
  ],
  ...fields,
});

export const RECIPE = { input: "How long for a soft egg?", output: "Boil it for six minutes." };

export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
