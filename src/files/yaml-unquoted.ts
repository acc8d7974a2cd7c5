// Catches what YAML would silently change in text that was typed without quotes.
import {
  type Document,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  Scalar,
  visit,
} from "yaml";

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
export function guardUnquotedText(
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
