import type { Evaluation } from "../api/evaluations.ts";

/** The explanation to show beside the rationales. None where it only repeats them. */
export function furtherExplanation({ explanation, criteria }: Evaluation): string | undefined {
  const rest = criteria.reduce(
    (text, { rationale }) => (rationale ? text.replace(rationale, "") : text),
    explanation ?? "",
  );
  return explanation && rest.trim() !== "" ? explanation : undefined;
}
