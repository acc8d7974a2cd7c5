import { isNode, LineCounter, parseDocument, visit } from "yaml";
import type { RubricVersion } from "../../../api/rubrics.ts";
import { AssayError, invalid } from "../../../core/errors.ts";
import { LIMITS } from "../../../core/limits.ts";
import { parsePath } from "../../../core/shapes.ts";
import { byteLength, defined, isLongInteger, isRecord } from "../../../core/values.ts";
import { limitProblem } from "../../../rubric/bounds.ts";
import { parseRubric } from "../../../rubric/parse.ts";
import { Rubric } from "../../../rubric/schema.ts";
import type { Form } from "../../form.ts";
import { readFields } from "./read-fields.ts";

/** What the editor holds, which need not be a valid rubric yet. */
export interface Draft {
  value: unknown;
  /** In YAML, the line of what a problem's path names. */
  lineOf?(path: string): number;
}

/** A version without its ids and dates. */
export function bodyOf(version: RubricVersion): Rubric {
  const fields = Rubric.keyof().options.map((field) => [field, version[field]]);
  return defined(Object.fromEntries(fields));
}

function refuseYaml(message: string): never {
  throw invalid("invalid_yaml", "The YAML", [{ path: "", message }]);
}

function readYaml(source: string): Draft {
  if (byteLength(source) > LIMITS.rubricBytes) {
    const message = `The rubric is over the limit of ${LIMITS.rubricBytes / 2 ** 20} MiB.`;
    throw new AssayError(413, { code: "rubric_too_large", message });
  }
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const document = parseDocument(source, { lineCounter, merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error) refuseYaml(`Line ${lineAt(error.pos[0])}: ${error.message}.`);
  visit(document, {
    Scalar(_key, node) {
      if (isLongInteger(node.source)) node.value = node.source;
    },
  });
  const lineOf = (path: string): number => {
    const steps = parsePath(path);
    const along = steps.map((_, depth) => document.getIn(steps.slice(0, depth + 1), true));
    return lineAt(along.findLast(isNode)?.range?.[0]);
  };
  try {
    return { value: document.toJS(), lineOf };
  } catch (cause) {
    return refuseYaml(`${(cause as Error).message}.`);
  }
}

export function draftFrom(form: Form): Draft {
  const draft = form.has("source")
    ? readYaml(form.text("source"))
    : { value: readFields(form, parseRubric(form.json("base", "The rubric"))) };
  // YAML aliases can make a cycle, which is left for parsing to refuse.
  if (!isRecord(draft.value) || limitProblem(draft.value)) return draft;
  return { ...draft, value: forbidSkippingNewGates(draft.value, form.all("gated")) };
}

/**
 * Under the default policy, a judge can skip a gate by calling it not applicable. So where the
 * author has stated no policy, this sets NotAllowed on the model-judged leaves of each gate that is
 * not among `earlierGates`. The rubric need not be valid.
 */
function forbidSkippingNewGates(rubric: unknown, earlierGates: readonly string[]): unknown {
  const visit = (node: unknown, underNewGate: boolean): unknown => {
    if (!isRecord(node) || node.notApplicablePolicy != null) return node;
    const isGated = underNewGate || (node.gate != null && !earlierGates.includes(String(node.key)));
    if (Array.isArray(node.criteria)) {
      return { ...node, criteria: node.criteria.map((child) => visit(child, isGated)) };
    }
    const mustApply = isGated && !node.rule && !node.advisory;
    return mustApply ? { ...node, notApplicablePolicy: "NotAllowed" } : node;
  };
  return visit(rubric, false);
}
