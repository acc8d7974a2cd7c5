import type { FC } from "hono/jsx";
import { defined } from "../../../core/values.ts";
import type { Answer } from "../../../rubric/result.ts";
import { clampValue } from "../../../rubric/scale.ts";
import type { Scale } from "../../../rubric/schema.ts";
import type { Leaf } from "../../../rubric/tree.ts";
import { Input, TextArea } from "../../components/fields.tsx";
import { Badge } from "../../components/notices.tsx";
import { ownNote } from "../../components/results.tsx";
import { anchorOf, describeRange } from "../../components/rubric-tree.tsx";
import type { Form } from "../../page.tsx";

const MOST_STEPS_LISTED = 10;
const PARTS = {
  claim: "output's claims",
  referenceClaim: "reference's claims",
  document: "documents",
};
const NOT_APPLICABLE = "n/a";

interface Choice {
  label: string;
  given: Pick<Answer, "level" | "value">;
  /** What is typed to choose it. */
  key: string;
}

/** The answers to list. None for a scale with too many, which gets a box to type in. */
function choicesOn(scale: Scale): Choice[] {
  if (scale.type === "levels") {
    // Where the labels are numbers, typing one must not choose the level in that place instead.
    const areNumbers = scale.levels.every(({ label }) => /^-?\d+(\.\d+)?$/.test(label));
    return scale.levels.map(({ label }, index) => ({
      label,
      given: { level: label },
      key: areNumbers ? label : String(index + 1),
    }));
  }
  const { min, max, step = 0 } = scale;
  const steps = Math.floor((max - min) / step + 1e-8);
  if (steps > MOST_STEPS_LISTED) return [];
  return Array.from({ length: steps + 1 }, (_, index) => {
    const value = clampValue(scale, min + index * step);
    return { label: String(value), given: { value }, key: String(value) };
  });
}

const Radio: FC<{
  name: string;
  value: string;
  choice: Omit<Choice, "given">;
  note: string;
  checked: boolean;
  required: boolean;
}> = ({ choice, note, ...input }) => (
  <label class="option">
    <input type="radio" data-choice={choice.key} {...input} />
    <strong>{choice.label}</strong>
    <span>{note}</span>
    <kbd>{choice.key.toUpperCase()}</kbd>
  </label>
);

export const AnswerFields: FC<{ leaf: Leaf; index: number; saved?: Answer }> = ({
  leaf,
  index,
  saved,
}) => {
  const { scale, rationaleRequired, askOfEach } = leaf;
  const evidenceRequired = leaf.evidenceRequired && !askOfEach;
  const choices = choicesOn(scale);
  const mayPass = leaf.notApplicablePolicy !== "NotAllowed";
  const group = { name: `choice.${index}`, required: !leaf.advisory && choices.length > 0 };
  return (
    <fieldset class="criterion stack tight">
      <legend>
        {leaf.name} {leaf.gate && <Badge tone="warn">Gate</Badge>}
        {leaf.advisory && <Badge>Optional</Badge>}
      </legend>
      {leaf.description && <p class="text muted">{leaf.description}</p>}
      {leaf.own && (
        <p class="note">
          {ownNote(leaf.own)}
          {leaf.own.points < 0 && ". Choose Met if the subject does this."}
        </p>
      )}
      <div class="options">
        {choices.map(({ given, ...choice }, place) => (
          <Radio
            {...group}
            value={String(place)}
            choice={choice}
            note={anchorOf(leaf, choice.label)}
            checked={(given.level ?? given.value) === (saved?.level ?? saved?.value)}
          />
        ))}
        {scale.type === "numeric" && choices.length === 0 && (
          <>
            {Object.entries(leaf.anchors ?? {}).map(([value, anchor]) => (
              <p class="muted">{`${value}: ${anchor}`}</p>
            ))}
            <Input
              label={askOfEach ? `Share of the ${PARTS[askOfEach]} for which this holds` : "Score"}
              hint={describeRange(scale)}
              name={`value.${index}`}
              type="number"
              min={scale.min}
              max={scale.max}
              step={scale.step ?? "any"}
              value={saved?.value ?? ""}
              required={!leaf.advisory && !mayPass}
            />
          </>
        )}
        {mayPass && (
          <Radio
            {...group}
            value={NOT_APPLICABLE}
            choice={{ label: "Not applicable", key: "x" }}
            note=""
            checked={saved?.notApplicable === true}
          />
        )}
      </div>
      <details
        open={Boolean(rationaleRequired || evidenceRequired || saved?.rationale || saved?.quotes)}
      >
        <summary>Rationale and evidence</summary>
        <div class="stack tight">
          <TextArea
            label="Rationale"
            hint={rationaleRequired ? "Required" : undefined}
            name={`rationale.${index}`}
            text={saved?.rationale}
            rows={1}
          />
          <TextArea
            label="Evidence"
            hint={`${evidenceRequired ? "Required. " : ""}One quote a line`}
            name={`quotes.${index}`}
            text={saved?.quotes?.join("\n")}
            rows={1}
          />
        </div>
      </details>
    </fieldset>
  );
};

/** The form's answers, for a schema to check. A criterion that was not touched has none. */
export function answersFrom(form: Form, leaves: Leaf[]): unknown[] {
  return leaves.flatMap((leaf, index) => {
    const choice = form.optional(`choice.${index}`);
    const value = form.number(`value.${index}`);
    const quotes = form.optional(`quotes.${index}`)?.split(/\s*\n\s*/);
    const answer = defined({
      value,
      ...choicesOn(leaf.scale)[Number(choice)]?.given,
      notApplicable: (choice === NOT_APPLICABLE && value === undefined) || undefined,
      rationale: form.optional(`rationale.${index}`),
      quotes,
    });
    return Object.keys(answer).length > 0 ? { key: leaf.key, ...answer } : [];
  });
}
