import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseAllDocuments,
  visit,
} from "yaml";
import { inputError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { byteLength } from "../core/values.ts";
import { lineFinder, type Parsed, type Path, syntaxError } from "./syntax.ts";
import { guardUnquotedText } from "./yaml-unquoted.ts";

const MOST_ALIAS_USES = 10_000;
const QUOTING_HINT =
  'Check the indentation. Text that holds ": " or starts with a symbol needs quotes.';
const SPACING_HINT = "It has no-break spaces, as text copied from a page does. Use plain ones.";

export function parseYaml(
  text: string,
  name: string,
  isColumn: (field: string) => boolean = () => false,
): Parsed {
  if (byteLength(text) > LIMITS.yamlBytes) {
    throw inputError(
      `${name} is over the limit of ${LIMITS.yamlBytes / 2 ** 20} MiB for YAML.`,
      "Keep long lists in a CSV or JSON Lines file.",
    );
  }
  const lineAt = lineFinder(text);
  // The library's own check for repeated keys takes quadratic time.
  const options = {
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
    logLevel: "error",
  } as const;
  const documents = parseAllDocuments(text, options);
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) {
    const cause = `Not valid YAML: ${error.message}.`;
    const hint = /[:\n-]\u00a0/.test(text) ? SPACING_HINT : QUOTING_HINT;
    throw syntaxError(name, lineAt(error.pos[0]), cause, hint);
  }
  const [document, second] = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.value === null),
  );
  if (!document) return { value: undefined, lineOf: () => 1 };
  if (second) {
    const cause = "A second YAML document starts here. Keep one in each file.";
    throw syntaxError(name, lineAt(second.range[0]), cause);
  }
  const refuse = (offset: number, cause: string): Error => syntaxError(name, lineAt(offset), cause);
  const tag = document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (tag)
    throw refuse(tag.pos[0], "YAML takes this for a tag. Text that starts with ! needs quotes.");
  guardUnquotedText(document, text, isColumn, refuse);
  checkNames(document, refuse);
  return { value: expand(document, name), lineOf: (path) => lineAt(offsetOf(document, path)) };
}

function checkNames(document: Document, refuse: (offset: number, cause: string) => Error): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_, node) {
      anchors.add(node.anchor);
      if (isAlias(node) && !anchors.has(node.source)) {
        const cause = "This alias has no anchor above it. Text that starts with * needs quotes.";
        throw refuse(startOf(node), cause);
      }
      const keys = new Set<string>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (keys.has(String(key))) throw refuse(startOf(key), `The key "${key}" is repeated.`);
        keys.add(String(key));
      }
    },
  });
}

function expand(document: Document, name: string): unknown {
  try {
    const value = document.toJS({ maxAliasCount: MOST_ALIAS_USES });
    if (roomLeft(value, LIMITS.requestBytes) >= 0) return value;
  } catch (error) {
    if (!(error instanceof ReferenceError || error instanceof RangeError)) {
      throw inputError(`${name} is not valid YAML: ${(error as Error).message}.`);
    }
  }
  throw inputError(
    `The aliases in ${name} expand past the limit of ${MOST_ALIAS_USES} uses or ${LIMITS.requestBytes / 2 ** 20} MiB.`,
  );
}

/** `room` minus the value's size written out, which aliases can make far more than its text. */
function roomLeft(value: unknown, room: number): number {
  if (typeof value !== "object" || value === null) return room - String(value).length;
  let left = room;
  for (const [key, item] of Object.entries(value)) {
    left = roomLeft(item, left - key.length);
    if (left < 0) break;
  }
  return left;
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = startOf(node);
  for (const step of path) {
    const pair = isMap(node) && node.items.find(({ key }) => String(key) === String(step));
    const start = pair ? pair.key : isSeq(node) && node.items[Number(step)];
    if (!start) break;
    offset = startOf(start);
    node = pair ? pair.value : start;
  }
  return offset;
}
