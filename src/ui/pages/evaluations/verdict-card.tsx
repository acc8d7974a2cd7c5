import type { FC } from "hono/jsx";
import type { Evaluation } from "../../../api/evaluations.ts";
import type { Rubric } from "../../../rubric/schema.ts";
import { Card } from "../../components/layout.tsx";
import { Results } from "../../components/results.tsx";
import { toneOf, Verdict } from "../../components/verdict.tsx";
import { count, decimal, percent } from "../../format.ts";

export const VerdictCard: FC<{ evaluation: Evaluation; rubric?: Rubric }> = ({
  evaluation,
  rubric,
}) => {
  const { score, displayScore, band, passThreshold, completeness, confidence } = evaluation;
  const top = rubric?.displayRange?.max ?? 1;
  const notes = [
    passThreshold !== null && `Passes at ${decimal(passThreshold)}`,
    band,
    top !== 1 && displayScore !== null && `${decimal(displayScore)} out of ${count(top)}`,
    completeness !== null && completeness < 1 && `${percent(completeness)} answered`,
    confidence !== null && `${percent(confidence)} confident`,
  ];
  return (
    <Card>
      <header class="verdict">
        <h2 class={`figure ${toneOf(evaluation)}`}>
          {score === null ? "No score" : decimal(score)}
        </h2>
        <div>
          <Verdict of={evaluation} />
          <p class="note">{notes.filter(Boolean).join(" · ")}</p>
        </div>
      </header>
      {evaluation.explanation && <p class="text explanation">{evaluation.explanation}</p>}
      {evaluation.criteria.length > 0 && (
        <Results evaluation={evaluation} criteria={rubric?.criteria} />
      )}
    </Card>
  );
};
