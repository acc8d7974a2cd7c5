import type { Alignment, LabelledSubject } from "../../api/calibration.ts";
import type { PromptRevision } from "../../api/prompts.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { usageError } from "../errors.ts";

/**
 * Saves the present judge's prompt under another name, with people's answers on its worst mistakes
 * as examples. Only the answers go in: a revision is kept for good, and rationales are erasable.
 */
export async function teach(
  client: AssayClient,
  name: string,
  most: number,
  { prompts: { judge }, mistakes }: Alignment["baseline"],
  labelled: LabelledSubject[],
): Promise<PromptRevision | undefined> {
  if (!judge) throw usageError("This judge has no prompt, so it cannot be shown examples.");
  if (judge.name === name) {
    throw usageError(
      `"${name}" is the prompt in use, and a new revision of it would take effect untested.`,
      "Give --teach another name.",
    );
  }
  if (mistakes.length === 0) return undefined;
  const from = `${judge.name}@${judge.revision}`;
  const base = await client.request<PromptRevision>("GET", route`/v1/prompts/judge/${from}`);
  const reviews = new Map(
    labelled.flatMap((subject) => subject.reviews.map((one) => [one.evaluationId, one.answers])),
  );
  // Mistakes of one direction alone would teach it to be harsher or softer, and no more exact.
  const directions = [
    ...Map.groupBy(
      mistakes,
      (one) => !one.judgeVeto && (one.peopleVeto || one.actual > one.expected),
    ).values(),
  ];
  const corrections = directions
    .flatMap((alike) => alike.map((mistake, rank) => ({ ...mistake, rank })))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, most)
    .map(({ subjectDigest, reviewIds: [id = ""] }) => ({
      subjectDigest,
      answers: reviews.get(id),
      taught: true,
    }));
  const body = { name, from, examples: [...base.examples, ...corrections] };
  return client.request("POST", "/v1/prompts", { body });
}
