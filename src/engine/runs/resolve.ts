import type { Judging } from "../../api/evaluations.ts";
import type { RefOrRubric } from "../../api/rubrics.ts";
import type { RubricSource } from "../../api/runs.ts";
import type { CaseDefinition, Choice, SuiteDefinition } from "../../api/tests.ts";
import { AssayError } from "../../core/errors.ts";
import { overrideSettings } from "../../evaluators/select.ts";
import { defaultLink, requireAgent } from "../../store/agents.ts";
import type { Store } from "../../store/store.ts";
import { oracleOf, rubricOfCriteria } from "./criteria.ts";

export interface Resolution {
  source: RubricSource;
  judging: Judging;
  agentId?: string;
}

/**
 * Chooses how a case is judged. The first to name a rubric wins: the run, the rubric oracle, the
 * test, its suite, that suite's ancestors, then the agent's default link.
 */
export async function resolveJudging(
  store: Store,
  run: Choice & { rubric?: RefOrRubric },
  test: CaseDefinition,
  lineage: readonly SuiteDefinition[],
): Promise<Resolution> {
  const oracle = oracleOf(test, "rubric");
  const inline = oracleOf(test, "llm-judge");
  const agentId = [test, ...lineage].find(({ agent }) => agent)?.agent;
  const agent = agentId === undefined ? undefined : await requireAgent(store, agentId);
  const link = agent && !inline ? defaultLink(agent) : undefined;
  const order: [RubricSource, RefOrRubric | undefined][] = [
    ["run", run.rubric],
    ["oracle", oracle?.rubric],
    ["test", test.rubric],
    ["suite", lineage[0]?.rubric],
    ["ancestor", lineage.find(({ rubric }) => rubric)?.rubric],
    ["agent", link?.rubric],
    ["criteria", inline?.criteria.length ? rubricOfCriteria("Inline criteria", inline) : undefined],
  ];
  const [source, rubric] = order.find(([, named]) => named) ?? [];
  if (!source || !rubric) {
    throw new AssayError(400, {
      code: "no_rubric",
      message: `Nothing names a rubric for "${test.name}".`,
      hint: "Give --rubric, set `rubric` on the case or its suite, or name an agent with a default link.",
    });
  }
  // A link's choices and an inline judge's go with their own rubric, and with no other.
  const choices = [
    run,
    oracle,
    source === "criteria" && inline,
    ...lineage,
    source === "agent" && link,
  ];
  return { source, agentId, judging: { rubric, ...merged(choices.map((one) => one || {})) } };
}

/** Field by field, the first winning. */
function merged(choices: Choice[]): Choice {
  return choices.reduce((stronger, weaker) => ({
    evaluator: stronger.evaluator ?? weaker.evaluator,
    passThreshold: stronger.passThreshold ?? weaker.passThreshold,
    settings: overrideSettings(weaker.settings, stronger.settings),
  }));
}
