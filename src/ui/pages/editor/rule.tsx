// A criterion's rule in the editor's form: its fields, and reading them back.
import type { FC } from "hono/jsx";
import { defined } from "../../../core/values.ts";
import type { Rule, Scale } from "../../../rubric/schema.ts";
import { Check, Input, type Option, Select, TextArea } from "../../components/fields.tsx";
import type { Form } from "../../page.tsx";
import { asShown, asStored, type ShownRule, TESTS } from "./rule-tests.ts";

const TEST_OPTIONS = Object.entries(TESTS).map(([test, [name]]): Option => [test, name]);
/** For the script, which changes the hint with the test. */
const HINTS = JSON.stringify(
  Object.fromEntries(Object.entries(TESTS).map(([test, [, hint]]) => [test, hint])),
);

const EACH: Option[] = [
  ["", "Default"],
  ["any", "Any element"],
  ["all", "Every element"],
];

const CALL_OPTIONS = [
  ["order", "Order of calls", ["exact", "any"]],
  ["extraCalls", "Extra calls", ["forbidden", "allowed"]],
  ["arguments", "Arguments", ["exact", "subset", "ignored"]],
  ["failedCalls", "Failed calls", ["counted", "ignored"]],
] as const;

type Outcome = Rule["levelWhenTrue"];

/** A rule to start from, which earns the scale's best answer when it holds. */
export function starterRule(scale?: Scale): Rule {
  const rule: Rule = { path: "output", operator: "contains" };
  if (!scale) return rule;
  const worstFirst =
    scale.type === "levels"
      ? scale.levels.toSorted((a, b) => a.value - b.value).map(({ label }) => label)
      : scale.higherIsBetter === false
        ? [scale.max, scale.min]
        : [scale.min, scale.max];
  return defined({ ...rule, levelWhenTrue: worstFirst.at(-1), levelWhenFalse: worstFirst[0] });
}

const OutcomeField: FC<{ label: string; name: string; value: Outcome; scale?: Scale }> = ({
  scale,
  value = "",
  ...field
}) =>
  scale?.type === "levels" ? (
    <Select
      {...field}
      options={[...scale.levels.map(({ label }) => label).filter(Boolean), ["", "No answer"]]}
      value={String(value)}
    />
  ) : (
    <Input {...field} inputmode="decimal" value={String(value)} placeholder="No answer" />
  );

const toolsText = ({ match }: ShownRule): string => match?.tools?.join(", ") ?? "";

export const RuleFields: FC<{ rule: Rule; scale?: Scale; path: string }> = ({ rule, ...rest }) => (
  <ShownFields rule={asShown(rule, starterRule(rest.scale))} {...rest} />
);

const ShownFields: FC<{ rule: ShownRule; scale?: Scale; path: string }> = ({
  rule,
  scale,
  path,
}) => (
  <fieldset class="rule stack tight">
    <legend class="unseen">Rule</legend>
    <div class="fields">
      <Input label="Rule: the field" name={`${path}.path`} value={rule.path} class="mono" />
      <Select label="Test" name={`${path}.operator`} options={TEST_OPTIONS} value={rule.test} />
    </div>
    <TextArea
      label="Values"
      hint={TESTS[rule.test]?.[1] ?? ""}
      data-hints={HINTS}
      name={`${path}.values`}
      text={rule.text}
      class="mono"
      spellcheck={false}
      rows={1}
    />
    <div class="fields">
      <OutcomeField
        label="If so"
        name={`${path}.levelWhenTrue`}
        value={rule.levelWhenTrue}
        scale={scale}
      />
      <OutcomeField
        label="If not"
        name={`${path}.levelWhenFalse`}
        value={rule.levelWhenFalse}
        scale={scale}
      />
    </div>
    <details open={Boolean(rule.each ?? rule.match ?? rule.notApplicableWhenMissing)}>
      <summary>Missing fields, lists and tool calls</summary>
      <div class="stack tight">
        <Check
          label="Not applicable when the field is missing"
          name={`${path}.notApplicableWhenMissing`}
          checked={rule.notApplicableWhenMissing}
        />
        <div class="fields">
          <Select label="In a list" name={`${path}.each`} options={EACH} value={rule.each} />
          {CALL_OPTIONS.map(([name, label, choices]) => (
            <Select
              label={label}
              name={`${path}.match.${name}`}
              options={[["", "Default"], ...choices]}
              value={rule.match?.[name]}
            />
          ))}
          <Input
            label="Only these tools"
            name={`${path}.match.tools`}
            value={toolsText(rule)}
            placeholder="All"
          />
        </div>
      </div>
    </details>
  </fieldset>
);

interface Reading {
  rule: Rule;
  scale?: Scale;
  /** Gives a level's label as it has just been typed. */
  relabel(label: Outcome): Outcome;
}

/** A field that was left as it was shown keeps the draft's own value, with its type. */
export function readRule(
  form: Form,
  path: string,
  { rule: stored, scale, relabel }: Reading,
): object {
  const rule = asShown(stored, starterRule(scale));
  const typed = (name: string): string => form.text(`${path}.${name}`);
  const chosen = (name: string): string | undefined => form.optional(`${path}.${name}`);
  const outcome = (name: "levelWhenTrue" | "levelWhenFalse"): Outcome => {
    if (typed(name) === String(rule[name] ?? "")) return relabel(rule[name]);
    return scale?.type === "levels"
      ? relabel(typed(name) || undefined)
      : form.number(`${path}.${name}`);
  };
  const [test, text] = [typed("operator"), typed("values")];
  const tools = typed("match.tools")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  const match = defined({
    ...Object.fromEntries(CALL_OPTIONS.map(([name]) => [name, chosen(`match.${name}`)])),
    tools:
      typed("match.tools") === toolsText(rule)
        ? rule.match?.tools
        : tools.length > 0
          ? tools
          : undefined,
  });
  // What was typed is checked with the rest of the rubric.
  const read = asStored({
    ...rule,
    path: typed("path") === rule.path ? rule.path : typed("path").trim(),
    test,
    text,
    each: chosen("each"),
    match: Object.keys(match).length > 0 ? match : undefined,
    levelWhenTrue: outcome("levelWhenTrue"),
    levelWhenFalse: outcome("levelWhenFalse"),
    notApplicableWhenMissing: form.has(`${path}.notApplicableWhenMissing`) || undefined,
  } as ShownRule);
  const isAsShown = test === rule.test && text === rule.text;
  return defined({ ...read, values: isAsShown ? stored.values : read.values });
}
