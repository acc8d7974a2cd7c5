import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseAllDocuments,
  Scalar,
  visit,
} from "yaml";
import { inputError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { byteLength } from "../core/values.ts";
import { lineFinder, type Parsed, type Path, syntaxError } from "./text.ts";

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

// Catches what YAML would silently change in text that was typed without quotes.

/** Fields whose value is judged, or compared with what is. */
const SUBJECT_FIELDS = new Set("input output context reference text messages data".split(" "));
/** Fields that people write sentences in. */
const PROSE_FIELDS = new Set(
  `name description instructions hints anchors label criteria system send command values
  rationale`.split(/\s+/),
);
/** Digits that name something: a postcode, a telephone number, a long id. */
const CODE = /^(\+|-?0[\dxo]|-?\d{16,}$)/;

type Ancestors = readonly (Document | Node | Pair)[];

/**
 * Keeps a number as it was typed where its spelling may matter, and throws `refuse`'s error where
 * text was cut short. `isColumn` names further fields that hold a subject's text.
 */
function guardUnquotedText(
  document: Document,
  text: string,
  isColumn: (field: string) => boolean,
  refuse: (offset: number, cause: string) => Error,
): void {
  const isSubjects = (field: string): boolean => SUBJECT_FIELDS.has(field) || isColumn(field);
  visit(document, {
    Map(_, { flow, items, range }) {
      for (const [index, { key, value }] of flow ? items.entries() : []) {
        const before = items[index - 1];
        if (index === 0 && items.length === 1 && value === null) {
          const cause =
            "YAML takes { for the start of a set of fields. Put the whole text in quotes.";
          throw refuse(range?.[0] ?? 0, cause);
        }
        if (value !== null || !isScalar(key) || !isPlain(before?.value)) continue;
        const cause = `The comma ends "${before.key}" here, and what follows is read as another field. Put the whole text in quotes.`;
        throw refuse(key.range?.[0] ?? 0, cause);
      }
    },
    Scalar(place, node, ancestors) {
      if (place === "key" || !isPlain(node) || !node.range) return;
      const fields = ancestors.filter(isPair).map(({ key }) => String(key));
      const field = fields.at(-1) ?? "";
      const inSubject = fields.some(isSubjects);
      const isProse = typeof node.value !== "number" || field === "values";
      const mayBeCut = inSubject || (isProse && fields.slice(-2).some(isProseField(field)));
      if (mayBeCut && isCutAtHash(text, node.range, inSubject)) {
        const cause = `YAML takes " #" for the start of a comment, which cuts "${field}" short. Put the whole text in quotes, or if it is a comment, write "# " and a word.`;
        throw refuse(node.range[0], cause);
      }
      const { value, source = "", tag } = node;
      if (typeof value !== "number" || tag || String(value) === source) return;
      const isText = isSubjects(field) || (field === "values" && seeksText(ancestors));
      if (isText || (CODE.test(source) && (inSubject || fields.includes("values")))) {
        node.value = source;
      }
    },
  });
}

function isPlain(node: unknown): node is Scalar {
  return isScalar(node) && node.type === Scalar.PLAIN;
}

/** The keys under `anchors` are the user's own, so there the parent field decides. */
function isProseField(nearest: string): (field: string) => boolean {
  return (field) => field === "anchors" || (field === nearest && PROSE_FIELDS.has(field));
}

/** A comment has a space after its #, and `#123` or `#fff` has none. */
function isCutAtHash(text: string, [start, end]: number[], inSubject: boolean): boolean {
  const after = inSubject ? /[ \t]*#[^\s#]| # \d/y : /[ \t]*#[^\s#]/y;
  after.lastIndex = end ?? start ?? 0;
  return after.test(text);
}

/** Whether a rule's values are sought in text, where 1.10 is not 1.1. */
function seeksText(ancestors: Ancestors): boolean {
  const rule = ancestors.findLast((node) => !isSeq(node) && !isPair(node));
  return isMap(rule) && /^(contains|matches)$/i.test(String(rule.get("operator")));
}
