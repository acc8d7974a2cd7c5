import type { FC } from "hono/jsx";
import type { Evaluation } from "../../api/evaluations.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { nodes } from "../../rubric/tree.ts";
import { lenientKeys } from "../../rubric/unjudged.ts";
import { Badge } from "./notices.tsx";
import { answerText } from "./results.tsx";
import { Score, toneOf, Verdict } from "./verdict.tsx";

type Rated = Evaluation & { shownAs?: string };

export function raterName({ evaluator, shownAs, model }: Rated): string {
  return (evaluator.type === "Human" && shownAs) || `Judge (${model ?? evaluator.name})`;
}

const Answers: FC<{ verdicts: Rated[]; criterion: string; name: string }> = (props) => {
  const answers = props.verdicts.map((verdict) => {
    const answer = verdict.criteria.find(({ key }) => key === props.criterion);
    // An answer that was clamped or filled in is not the judge's.
    const isOwn = !lenientKeys(verdict.warnings).has(props.criterion);
    return { rater: raterName(verdict), answer: isOwn ? answer : undefined };
  });
  const scores = answers.flatMap(({ answer }): unknown =>
    answer?.notApplicable ? "n/a" : (answer?.score ?? []),
  );
  return (
    <li>
      <h3>
        {props.name} {new Set(scores).size > 1 && <Badge tone="warn">Differs</Badge>}
      </h3>
      <dl class="raters">
        {answers.map(({ rater, answer }) => (
          <div>
            <dt>{rater}</dt>
            <dd>
              {answerText(answer ?? {})}
              {answer?.rationale && <p class="text note">{answer.rationale}</p>}
            </dd>
          </div>
        ))}
      </dl>
    </li>
  );
};

/** Verdicts on one subject in columns, by the first one's criteria. Without a rubric, by key. */
export const SideBySide: FC<{ verdicts: [Rated, ...Rated[]]; rubric?: Rubric }> = ({
  verdicts,
  rubric,
}) => {
  const [first] = verdicts;
  const known = new Map(nodes(rubric?.criteria ?? []).map((node) => [node.key, node]));
  const asked = first.criteria.filter(({ key }) => !known.get(key)?.criteria);
  return (
    <>
      <dl class="raters">
        {verdicts.map((one) => (
          <div>
            <dt>
              {raterName(one)}
              {one.rubric.versionId !== first.rubric.versionId &&
                `, on version ${one.rubric.version ?? "draft"}`}
            </dt>
            <dd class="row">
              <Score value={one.score} tone={toneOf(one)} mark={one.passThreshold} />
              <Verdict of={one} />
            </dd>
            {one.evaluator.type === "Human" && one.explanation && (
              <dd class="text note">{one.explanation}</dd>
            )}
          </div>
        ))}
      </dl>
      <ol class="tree">
        {asked.map(({ key, description }) => (
          <Answers
            verdicts={verdicts}
            criterion={key}
            name={known.get(key)?.name ?? description ?? key}
          />
        ))}
      </ol>
    </>
  );
};
