// YAML or JSON as it is typed into a page.
import { isNode, LineCounter, parseDocument, stringify, visit } from "yaml";
import { AssayError, invalid } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { parsePath } from "../core/shapes.ts";
import { byteLength, isLongInteger } from "../core/values.ts";

export interface Typed {
  value: unknown;
  /** In YAML, the line of what a problem's path names. */
  lineOf?(path: string): number;
}

export function yamlOf(value: unknown): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}

function refuseYaml(message: string): never {
  throw invalid("invalid_yaml", "The YAML", [{ path: "", message }]);
}

export function readYaml(source: string): Typed {
  if (byteLength(source) > LIMITS.rubricBytes) {
    const message = `The YAML is over the limit of ${LIMITS.rubricBytes / 2 ** 20} MiB.`;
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
