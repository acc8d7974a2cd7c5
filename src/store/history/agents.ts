import { and, eq, gte, inArray, isNotNull, notInArray } from "drizzle-orm";
import { idAtTime } from "../../core/ids.ts";
import { agentRun } from "../../subject/providers.ts";
import { db } from "../connection.ts";
import { listed } from "../lists.ts";
import type { Store } from "../store.ts";
import { type EvaluationRow, evaluations } from "../tables/evaluations.ts";
import { recallAbout } from "./archive/recall.ts";
import { unindexed } from "./row.ts";
import { recallForSample } from "./statistics/reach-back.ts";

/** The evaluations of these runs, self-checks and experiments aside. */
export async function evaluationsOfRuns(
  store: Store,
  runIds: string[],
): Promise<Pick<EvaluationRow, "subjectId" | "rubricId" | "status" | "error">[]> {
  await recallAbout(store, "subject_id", runIds);
  const { subjectId, rubricId, status, error } = evaluations;
  return db(store)
    .select({ subjectId, rubricId, status, error })
    .from(evaluations)
    .where(
      and(
        inArray(subjectId, listed(runIds)),
        eq(unindexed(evaluations.subjectType), agentRun.type),
        notInArray(evaluations.purpose, ["SelfCheck", "Experiment"]),
      ),
    );
}

const AGENTS_SAMPLED = 2000;

/** The agents that a rubric has judged since a time. */
export async function agentsJudged(
  store: Store,
  rubricId: string,
  from: string,
  limit: number,
): Promise<string[]> {
  await recallForSample(store, { rubricId, from }, AGENTS_SAMPLED);
  const { agentId, id } = evaluations;
  const rows = await db(store)
    .selectDistinct({ agentId })
    .from(evaluations)
    .where(
      and(
        eq(evaluations.rubricId, rubricId),
        gte(id, idAtTime(from)),
        isNotNull(unindexed(agentId)),
      ),
    )
    .limit(limit);
  return rows.flatMap((row) => row.agentId ?? []);
}
