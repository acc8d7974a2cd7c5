import type { FC } from "hono/jsx";
import type { TaskDetail, TaskVerdict } from "../../../api/tasks.ts";
import { leaves } from "../../../rubric/tree.ts";
import { Card } from "../../components/layout.tsx";
import { Badge, Empty } from "../../components/notices.tsx";
import { answerText } from "../../components/results.tsx";
import { Score, toneOf, Verdict } from "../../components/verdict.tsx";

function raterName({ evaluator, shownAs, model }: TaskVerdict): string {
  return evaluator.type === "Human" ? shownAs : `Judge (${model ?? evaluator.name})`;
}

/** The review beside the other verdicts, each judge's newest, once it has been submitted. */
export const Reveal: FC<{ task: TaskDetail }> = ({ task: { review, others, rubricBody } }) => {
  if (!review)
    return (
      <Card>
        <Empty title="Someone else has reviewed this" />
      </Card>
    );
  // Two people may go by one name.
  const raterOf = (one: TaskVerdict): string =>
    one.evaluator.type === "Human" ? one.id : raterName(one);
  const newest = [...Map.groupBy(others ?? [], raterOf).values()].flatMap(([one]) => one ?? []);
  const verdicts = [review, ...newest];
  const alone = others
    ? "No other verdict to show"
    : "The others are hidden until your other task on this is done";
  const title = newest.length > 0 ? "Beside the other verdicts" : alone;
  return (
    <Card title={title}>
      <dl class="raters">
        {verdicts.map((one) => (
          <div>
            <dt>{raterName(one)}</dt>
            <dd class="row">
              <Score value={one.score} tone={toneOf(one)} mark={one.passThreshold} />
              <Verdict of={one} />
            </dd>
          </div>
        ))}
      </dl>
      <ol class="tree">
        {leaves(rubricBody).map(({ key, name }) => {
          const answers = verdicts.flatMap((verdict) => {
            const answer = verdict.criteria.find((criterion) => criterion.key === key);
            return answer ? { rater: raterName(verdict), answer } : [];
          });
          const scores = new Set(answers.flatMap(({ answer }) => answer.score ?? []));
          return (
            <li>
              <h3>
                {name} {scores.size > 1 && <Badge tone="warn">Differs</Badge>}
              </h3>
              <dl class="raters">
                {answers.map(({ rater, answer }) => (
                  <div>
                    <dt>{rater}</dt>
                    <dd>
                      {answerText(answer)}
                      {answer.rationale && <p class="text note">{answer.rationale}</p>}
                    </dd>
                  </div>
                ))}
              </dl>
            </li>
          );
        })}
      </ol>
    </Card>
  );
};
