import type { FC } from "hono/jsx";
import type { Evaluation, JudgedCriterion } from "../../api/evaluations.ts";
import { DEFAULT_CHECKLIST_THRESHOLD, MET, NOT_MET } from "../../rubric/checklist.ts";
import { furtherExplanation } from "../../rubric/explanation.ts";
import { FIELD_OF_PARTS, tallyOfParts } from "../../rubric/parts.ts";
import type { Answer, Part } from "../../rubric/result.ts";
import type { Criterion, Rubric } from "../../rubric/schema.ts";
import { nodes } from "../../rubric/tree.ts";
import { lenientKeys } from "../../rubric/unjudged.ts";
import { count, decimal, decimalBeside, percent } from "../format.ts";
import { Card } from "./layout.tsx";
import { Badge, Notice, Prose, type Tone } from "./notices.tsx";
import { type Flag, quoteAnchor } from "./subject.tsx";
import { Score, toneOf, Verdict } from "./verdict.tsx";

export function quotesOf({ criteria }: Evaluation): string[] {
  return [
    ...new Set(
      criteria.flatMap(({ quotes = [], parts = [] }) => [
        ...quotes,
        ...parts.flatMap(({ quote }) => quote ?? []),
      ]),
    ),
  ];
}

/** What to mark in the subject: quotes, and the sentences with a claim that was not met. */
export function marksOf(
  evaluation: Evaluation,
  rubric?: Rubric,
): { quotes: string[]; flags: Flag[]; notIn: Map<string, string> } {
  const byKey = new Map(nodes(rubric?.criteria ?? []).map((node) => [node.key, node]));
  const missing = lenientKeys(evaluation.warnings);
  const flags: Flag[] = [];
  const notIn = new Map<string, string>();
  for (const [at, { key, parts = [] }] of evaluation.criteria.entries()) {
    const { name = key, askOfEach = "claim" } = byKey.get(key) ?? {};
    const field = FIELD_OF_PARTS[askOfEach];
    for (const [index, { met, passage, quote }] of parts.entries()) {
      if (quote) notIn.set(quote, askOfEach === "referenceClaim" ? "reference" : "output");
      if (met || passage === undefined || missing.has(key)) continue;
      flags.push({
        passage,
        field,
        number: index + 1,
        criterion: name,
        anchor: partAnchor(at, index),
      });
    }
  }
  for (const quote of evaluation.criteria.flatMap(({ quotes = [] }) => quotes)) notIn.delete(quote);
  return { quotes: quotesOf(evaluation), flags, notIn };
}

const partAnchor = (criterion: number, part: number): string => `part-${criterion + 1}-${part + 1}`;

const Quote: FC<{ quote: string; among: string[] }> = ({ quote, among }) => (
  <a class="quote" href={`#${quoteAnchor(among.indexOf(quote))}`}>
    {quote}
  </a>
);

const Parts: FC<{ parts: Part[]; at: number; quotes: string[] }> = ({ parts, at, quotes }) => (
  <>
    <p>{tallyOfParts(parts)}</p>
    <ol class="parts">
      {parts.map(({ met, document, text, rationale, quote }, index) => (
        <li id={partAnchor(at, index)}>
          <p class="note">
            <Badge tone={met ? "good" : "bad"}>{met ? MET : NOT_MET}</Badge>{" "}
            {document === undefined ? `Claim ${index + 1}` : `Document ${document}`}
          </p>
          {text && (
            <p class="text" dir="auto">
              {text}
            </p>
          )}
          {rationale && <p class="text muted">{rationale}</p>}
          {quote && <Quote quote={quote} among={quotes} />}
        </li>
      ))}
    </ol>
  </>
);

export function answerText({ notApplicable, level, value }: Omit<Answer, "key">): string {
  return notApplicable ? "Not applicable" : String(level ?? value ?? "Unanswered");
}

const Samples: FC<{ result: JudgedCriterion }> = ({ result }) => {
  const { samples = [], spread, mean } = result;
  if (samples.length < 2) return null;
  return (
    <details>
      <summary>
        {samples.length} samples: {samples.map(answerText).join(", ")}.{" "}
        {spread ? <Badge tone="warn">Spread {decimal(spread)}</Badge> : "No spread"}
      </summary>
      <ol class="samples">
        {samples.map((sample) => (
          <li>
            <strong>{answerText(sample)}</strong> <span class="muted">{sample.model}</span>
            <p class="text">{sample.rationale}</p>
          </li>
        ))}
      </ol>
      <p class="muted">Mean of the samples: {decimal(mean)}</p>
    </details>
  );
};

/** "A penalty of 3 points · axis:accuracy". */
export function ownNote({
  points = 0,
  required,
  tags = [],
}: Pick<JudgedCriterion, "points" | "required" | "tags">): string {
  const size = `${Math.abs(points)} ${Math.abs(points) === 1 ? "point" : "points"}`;
  const worth = points < 0 ? `A penalty of ${size}` : points > 0 && size;
  return [worth, required && "Required", ...tags].filter(Boolean).join(" · ");
}

interface TreeProps {
  nodes: Criterion[];
  results: Map<string, JudgedCriterion>;
  quotes: string[];
  /** Criteria whose answer was clamped or filled in, and so is not the judge's. */
  missing: Set<string>;
}

const Node: FC<Omit<TreeProps, "nodes"> & { node: Criterion }> = ({ node, ...tree }) => {
  const result = tree.results.get(node.key);
  if (!result) return null;
  const { score, gateFailed, pass, weightShare, confidence, rationale, quotes = [] } = result;
  const isMissing = tree.missing.has(node.key);
  const isPenalised = (result.points ?? 0) < 0 && score === 0;
  const tone: Tone = gateFailed || pass === false || isPenalised ? "bad" : "info";
  const notes = [
    result.points === undefined
      ? node.advisory
        ? "Advisory"
        : weightShare !== null && `${percent(weightShare)} of the weight`
      : ownNote(result),
    node.gate && `gate at ${decimal(node.gate.minimum)}`,
    pass === false && `under its pass score of ${decimal(node.passScore)}`,
    confidence !== undefined && `${percent(confidence)} confident`,
    result.expectedScore !== undefined && `expected score ${decimal(result.expectedScore)}`,
    result.model && `answered by ${result.model}`,
    result.firstAnswer && `the first model said ${answerText(result.firstAnswer)}`,
  ];
  return (
    <li>
      <div class="node">
        <div>
          <h3>{node.name}</h3> {gateFailed && <Badge tone="bad">Gate failed</Badge>}{" "}
          {isPenalised && <Badge tone="bad">Penalty</Badge>}
          <p class="note">{notes.filter(Boolean).join(" · ")}</p>
        </div>
        {isMissing && <Badge tone="unjudged">Could not judge</Badge>}
        {!node.criteria && !isMissing && !result.parts && (
          <span class="answer">{answerText(result)}</span>
        )}
        <Score value={isMissing ? null : score} tone={tone} mark={node.gate?.minimum} />
      </div>
      {result.parts ? (
        <Parts
          parts={result.parts}
          at={[...tree.results.keys()].indexOf(node.key)}
          quotes={tree.quotes}
        />
      ) : (
        rationale && <p class="text">{rationale}</p>
      )}
      {quotes.map((quote) => (
        <Quote quote={quote} among={tree.quotes} />
      ))}
      <Samples result={result} />
      {node.criteria && <Tree {...tree} nodes={node.criteria} />}
    </li>
  );
};

const Tree: FC<TreeProps> = ({ nodes, ...tree }) => (
  <ol class="tree">
    {nodes.map((node) => (
      <Node {...tree} node={node} />
    ))}
  </ol>
);

/** Each criterion's answer, the subject's own last. Without the rubric's `criteria`, by key. */
const Results: FC<{ evaluation: Evaluation; criteria?: Criterion[] }> = ({
  evaluation,
  criteria,
}) => {
  const unnamed = evaluation.criteria
    .filter(({ points }) => !criteria || points !== undefined)
    .map(({ key, description }) => ({ key, name: description ?? key }));
  return (
    <Tree
      nodes={[...(criteria ?? []), ...unnamed]}
      results={new Map(evaluation.criteria.map((result) => [result.key, result]))}
      quotes={quotesOf(evaluation)}
      missing={lenientKeys(evaluation.warnings)}
    />
  );
};

/** Why there is no score, or the warnings that qualify it. */
export const Caveats: FC<{ evaluation: Evaluation }> = ({ evaluation }) => {
  const { error, unjudged, warnings, withheld } = evaluation;
  if (withheld) return <Notice tone="info">{warnings[0]?.message}</Notice>;
  return (
    <>
      {error && (
        <Notice tone="unjudged" title="Could not judge.">
          <Prose text={error.message} /> <code>{error.code}</code>
          <p>This says nothing of the subject. It has no score and enters no mean.</p>
        </Notice>
      )}
      {unjudged && (
        <Notice tone="unjudged" title="Partly unjudged.">
          Not every criterion has an answer that counts. This verdict is no pass, whatever its
          score, and enters no mean.
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn" title="Warnings">
          <ul>
            {warnings.map(({ code, message, key }) => (
              <li>
                {key && !message.includes(key) && `${key}: `}
                {message} <code>{code}</code>
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </>
  );
};

export const VerdictCard: FC<{ evaluation: Evaluation; rubric?: Rubric }> = ({
  evaluation,
  rubric,
}) => {
  const { score, displayScore, band, passThreshold, completeness, confidence, points } = evaluation;
  const minimum =
    evaluation.evaluator.settings.checklistThreshold ??
    rubric?.settings?.checklistThreshold ??
    DEFAULT_CHECKLIST_THRESHOLD;
  const isBeside = evaluation.criteria.some(
    (one) => one.points === undefined && one.weightShare !== null,
  );
  const needed = isBeside ? `, of which it needs ${percent(minimum)}` : "";
  const exactly = decimalBeside(score, passThreshold);
  const top = rubric?.displayRange?.max ?? 1;
  const notes = [
    passThreshold !== null && `Passes at ${exactly(passThreshold)}`,
    points && points.possible > 0 && `${points.earned} of ${points.possible} points${needed}`,
    band,
    top !== 1 && displayScore !== null && `${decimal(displayScore)} out of ${count(top)}`,
    completeness !== null && completeness < 1 && `${percent(completeness)} answered`,
    confidence !== null && `${percent(confidence)} confident`,
  ];
  return (
    <Card>
      <header class="verdict">
        <h2 class={`figure ${toneOf(evaluation)}`}>
          {score === null ? "No score" : exactly(score)}
        </h2>
        <div>
          <Verdict of={evaluation} />
          <p class="note">{notes.filter(Boolean).join(" · ")}</p>
        </div>
      </header>
      {furtherExplanation(evaluation) && <p class="text explanation">{evaluation.explanation}</p>}
      {evaluation.criteria.length > 0 && (
        <Results evaluation={evaluation} criteria={rubric?.criteria} />
      )}
    </Card>
  );
};
