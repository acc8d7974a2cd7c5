import { eq } from "drizzle-orm";
import { readDraws, waitingSubjects } from "../../store/queue.ts";
import type { Store } from "../../store/store.ts";
import { tasks } from "../../store/tables/tasks.ts";

/**
 * The labelled subjects that form a random sample. One that was picked before it was drawn waits
 * for the draws ahead of it, or uncertain cases would crowd a sample that is half labelled.
 */
export async function randomSample(
  store: Store,
  rubricId: string,
  isLabelled: (digest: string) => boolean,
): Promise<Set<string>> {
  const open = await waitingSubjects(store, rubricId, eq(tasks.status, "Open"));
  const sample = new Set<string>();
  let reached = true;
  for (const { subjectDigest, alreadyPicked } of await readDraws(store, rubricId)) {
    if (!isLabelled(subjectDigest)) reached &&= !open.has(subjectDigest);
    else if (reached || !alreadyPicked) sample.add(subjectDigest);
  }
  return sample;
}
