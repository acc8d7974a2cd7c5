import { carrier } from "../../rubric/carry.ts";
import type { Answer } from "../../rubric/result.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { leaves } from "../../rubric/tree.ts";
import { personOf, type ReviewRow, readReviews } from "../../store/history/labels.ts";
import { versionBody } from "../../store/rubrics.ts";
import type { Store } from "../../store/store.ts";

/** One person's answers about one subject, restated for a version. */
export interface PersonLabels {
  /** Their newest review. */
  review: ReviewRow;
  answers: Answer[];
}

export interface SubjectLabels {
  digest: string;
  newest: ReviewRow;
  people: PersonLabels[];
  /** Criteria that were answered, but on a scale that this version has changed. */
  stranded: string[];
}

type Restate = (row: { versionId: string; answers: Answer[] }) => Answer[];

/** Restates the answers of these evaluations, whatever their versions, for one rubric. */
export async function restater(
  store: Store,
  rows: readonly { versionId: string }[],
  rubric: Rubric,
): Promise<Restate> {
  const carriers = new Map<string, ReturnType<typeof carrier>>();
  for (const id of new Set(rows.map(({ versionId }) => versionId))) {
    carriers.set(id, carrier(await versionBody(store, id), rubric));
  }
  return ({ versionId, answers }) => carriers.get(versionId)?.(answers) ?? [];
}

/** Each person's newest usable answer to each criterion, by subject digest. */
export async function readLabels(
  store: Store,
  rubricId: string,
  body: Rubric,
): Promise<Map<string, SubjectLabels>> {
  const reviews = await readReviews(store, rubricId);
  const restate = await restater(store, reviews, body);
  const keys = new Set(leaves(body).map(({ key }) => key));
  const subjects = new Map<string, SubjectLabels>();
  for (const [digest, all] of Map.groupBy(reviews, (review) => review.digest)) {
    const people = [...Map.groupBy(all, personOf).values()].map((own) => {
      const oldestFirst = own.toReversed().flatMap(restate);
      const newest = new Map(oldestFirst.map((answer) => [answer.key, answer]));
      return { review: own[0] as ReviewRow, answers: [...newest.values()] };
    });
    const usable = keysOf(people);
    const stranded = [...keysOf(all)].filter((key) => keys.has(key) && !usable.has(key));
    subjects.set(digest, { digest, newest: all[0] as ReviewRow, people, stranded });
  }
  return subjects;
}

function keysOf(rows: readonly { answers: Answer[] }[]): Set<string> {
  return new Set(rows.flatMap(({ answers }) => answers.map(({ key }) => key)));
}
