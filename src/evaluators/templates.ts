import Mustache, { type TemplateSpans } from "mustache";
import { JudgeFailure, type Problem } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { didYouMean } from "../core/shapes.ts";
import { byteLength, isRecord, ownAt } from "../core/values.ts";
import type { Rubric } from "../rubric/schema.ts";
import { leaves } from "../rubric/tree.ts";
import type { PromptKind } from "./contract.ts";
import { criteriaData, sharedData } from "./prompting/data.ts";
import { render } from "./prompting/render.ts";

const DEEPEST_SECTION = 12;
const KEY = "\0key";
const JUDGE = "\0judge";

/** A rubric that sets every field, so that its data shows which names a template may use. */
const PROBE: Rubric = {
  name: "probe",
  scales: {
    levels: { type: "levels", levels: [0, 0.5, 1].map((value) => ({ label: `${value}`, value })) },
  },
  criteria: Array.from({ length: 5 }, () => ({ key: KEY, name: "n", scale: "levels", hints: "h" })),
};

function probeView(kind: PromptKind): object {
  const criteria = criteriaData(PROBE, leaves(PROBE));
  const shared = sharedData(
    { version: PROBE, settings: {}, subject: { type: "t", id: "i" } },
    leaves(PROBE),
  );
  if (kind === "criterion") return { ...shared, criterion: criteria[0] };
  const listed = { ...shared, criteria: criteria.map((leaf) => ({ ...leaf, text: KEY })) };
  return kind === "frame" ? { ...listed, judge: JUDGE } : listed;
}

/** Everything that would make a template fail, or silently leave something out, when judging. */
export function checkTemplate(kind: PromptKind, template: string): Problem[] {
  return faultsOf(kind, template).map((message) => ({ path: "template", message }));
}

function faultsOf(kind: PromptKind, template: string): string[] {
  if (template.trim() === "") return ["It is empty."];
  if (byteLength(template) > LIMITS.templateBytes) {
    return [`It is over the limit of ${LIMITS.templateBytes} bytes.`];
  }
  let spans: TemplateSpans;
  try {
    spans = new Mustache.Writer().parse(template);
  } catch (error) {
    const atLine = (_: string, offset: string): string => ` on ${lineAt(template, Number(offset))}`;
    return [`${(error as Error).message.replace(/ at (\d+)$/, atLine)}.`];
  }
  const view = probeView(kind);
  const [first] = nameFaults(spans, [view], template);
  return first === undefined ? outputFaults(kind, template, view) : [first];
}

function* nameFaults(spans: TemplateSpans, scopes: unknown[], template: string): Generator<string> {
  for (const [type, name, offset, , children] of spans) {
    const where = (): string => `"${name}" on ${lineAt(template, offset)}`;
    if (type === ">") yield `Partials are not supported: ${where()}.`;
    if (!["name", "&", "#", "^"].includes(type)) continue;
    const value = scopes.map((scope) => follow(scope, name)).find((found) => found !== undefined);
    if (value === undefined) {
      const names = scopes.flatMap(namesIn);
      const advice = didYouMean(name, names) || ` Known here: ${names.join(", ")}.`;
      yield `Unknown name ${where()}.${advice}`;
    } else if (!Array.isArray(children)) {
      if (isRecord([value].flat()[0])) yield `${where()} is not text. Open it as a section.`;
    } else if (scopes.length > DEEPEST_SECTION) {
      yield `Sections nest more than ${DEEPEST_SECTION} deep at ${where()}.`;
    } else {
      const entered = type === "#" && typeof value !== "boolean" ? [value].flat()[0] : scopes[0];
      yield* nameFaults(children, [entered, ...scopes], template);
    }
  }
}

/** Own fields only: Mustache would call a method such as `criteria.pop`. */
function follow(scope: unknown, name: string): unknown {
  return name === "." ? scope : ownAt(scope, name.split("."));
}

function namesIn(scope: unknown): string[] {
  if (!isRecord(scope)) return [];
  return Object.entries(scope).flatMap(([name, value]) => [
    name,
    ...(isRecord(value) ? Object.keys(value).map((field) => `${name}.${field}`) : []),
  ]);
}

function outputFaults(kind: PromptKind, template: string, view: object): string[] {
  let output: string;
  try {
    output = render(template, view);
  } catch (error) {
    if (error instanceof JudgeFailure) return [error.message];
    throw error;
  }
  const faults: string[] = [];
  if (kind === "frame" && !output.includes(JUDGE)) {
    faults.push("A frame needs a place for the judge: add {{judge}}.");
  }
  if (kind === "frame" && !output.includes(KEY)) {
    faults.push("A frame must list the criteria: add {{#criteria}}{{text}}{{/criteria}}.");
  }
  if (kind === "criterion" && !output.includes(KEY)) {
    faults.push("The judge answers by key: add {{criterion.key}}.");
  }
  return faults;
}

function lineAt(template: string, offset: number): string {
  return `line ${template.slice(0, offset).split("\n").length}`;
}
