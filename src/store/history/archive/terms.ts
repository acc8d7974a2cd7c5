import pLimit from "p-limit";
import { stableId } from "../../../core/ids.ts";
import { archiveIndex } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { type ArchivedRow, readSegmentsMade } from "./segments.ts";

// Which segments hold what. Every value that evaluations are looked up by is a term, and the
// archive's index keeps the hash of each term with the segments that have it.

/** A term's hash, and a number that tells apart its rows. That is odd for rows that are not erased. */
export type IndexEntry = [hash: string, variant: number];
/** The place of a hash in the list that was asked about, and a segment that has it. */
export type IndexHit = { at: number; segment: number };

/** One part of the index. All that it holds can be derived again from the segments. */
export interface ArchiveIndex {
  add(segment: number, entries: IndexEntry[]): Promise<void>;
  remove(segment: number, entries: IndexEntry[]): Promise<void>;
  /** For each variant of each term, its `first` and `last` segments. */
  ends(hashes: string[], first: number, last: number): Promise<IndexHit[]>;
  /** The places of the terms that an unerased row has. */
  unerased(hashes: string[]): Promise<number[]>;
  /** In order, the segments past `after` that have any of the terms. */
  withAny(hashes: string[], after: number, limit: number): Promise<number[]>;
  /** The segments that have all the terms. Null if each term is in more than `most`. */
  withAll(hashes: string[], most: number, among?: number[]): Promise<number[] | null>;
}

/** A part this large fits a Durable Object's 10 GB at ten terms of its own for each evaluation. */
const SEGMENTS_PER_PART = 40_000;
export const ITEMS_PER_TERM = 100;

const FILTERED = [
  "rubric_id",
  "version_id",
  "major",
  "subject_type",
  "context_id",
  "status",
  "outcome",
  "passed",
  "purpose",
  "evaluator",
  "model",
  "agent_id",
  "batch_id",
  "created_by",
  "idempotency_key",
] as const;
/** Terms that a long run of evaluations may share, of which a reader needs only some. */
type Shared = "subject_id" | "subject_digest";

/** Evaluations of one record that agree in these columns count alike in every figure. */
export const VARIANT_COLUMNS = [
  "version_id",
  "major",
  "subject_type",
  "purpose",
  "evaluator",
  "fingerprint",
  "model",
  "agent_id",
  "created_by",
  "pass_threshold",
  "status",
  "unjudged",
];

export function term(column: (typeof FILTERED)[number] | Shared, value: unknown): string {
  return `${column} ${column === "evaluator" ? String(value).toLowerCase() : value}`;
}

const tagTerm = (tag: [key: string, text: string]): string => `tag ${JSON.stringify(tag)}`;

/** The terms for those of the values that are given. */
export function termsFor(
  values: Partial<Record<(typeof FILTERED)[number] | Shared, unknown>>,
  metadata: Record<string, string> = {},
): string[] {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
  return [
    ...given.map(([column, value]) => term(column as Shared, value)),
    ...Object.entries(metadata).map(tagTerm),
  ];
}

export function recordTerm(row: Partial<ArchivedRow>): string {
  return `record ${row.rubric_id} ${row.subject_digest} ${row.subject_type} ${row.record}`;
}

/** For the items of a batch whose indexes lie in one hundred. */
export const itemsTerm = (batchId: unknown, hundred: number): string =>
  `items ${batchId} ${hundred}`;

/** For the evaluations that still have raw calls made with a revision of a judge prompt. */
export const promptTerm = (name: string, revision: number): string => `prompt ${name} ${revision}`;

export function sharedTerms(row: ArchivedRow): string[] {
  const { subject_id, subject_digest } = row;
  return [
    ...termsFor({ subject_id, subject_digest }),
    ...(subject_digest ? [recordTerm(row)] : []),
  ];
}

function plainTerms(row: ArchivedRow): string[] {
  const terms = FILTERED.flatMap((column) =>
    row[column] === null ? [] : term(column, row[column]),
  );
  terms.push(...JSON.parse(row.tags).map(tagTerm));
  if (row.batch_id) {
    terms.push(itemsTerm(row.batch_id, Math.floor(Number(row.batch_index) / ITEMS_PER_TERM)));
  }
  const prompt = row.calls_key && JSON.parse(String(row.prompts)).judge;
  if (prompt) terms.push(promptTerm(prompt.name, prompt.revision));
  return terms;
}

export function termsOf(row: ArchivedRow): string[] {
  return [...sharedTerms(row), ...plainTerms(row)];
}

export function hasAll(row: ArchivedRow, terms: string[]): boolean {
  const own = terms.length > 0 ? termsOf(row) : [];
  return terms.every((one) => own.includes(one));
}

export function variantOf(row: ArchivedRow): string {
  const isNamed = row.subject_id !== row.subject_digest;
  return JSON.stringify([...VARIANT_COLUMNS.map((name) => row[name]), isNamed, !row.erased_at]);
}

/** Sixty bits in decimal, which SQLite keeps as an integer and JavaScript could not. */
function hashOf(text: string): string {
  const id = stableId(JSON.stringify(text));
  return BigInt(`0x${id.slice(-12)}${id.slice(0, 3)}`).toString();
}

export function entriesOf(rows: ArchivedRow[]): IndexEntry[] {
  const entries = new Map<string, IndexEntry>();
  for (const [variant, alike] of Map.groupBy(rows, variantOf)) {
    const number = Number(hashOf(variant).slice(-6)) * 2 + Number(!alike[0]?.erased_at);
    for (const shared of new Set(alike.flatMap(sharedTerms))) {
      entries.set(`${number} ${shared}`, [hashOf(shared), number]);
    }
  }
  for (const plain of new Set(rows.flatMap(plainTerms))) entries.set(plain, [hashOf(plain), 0]);
  return [...entries.values()];
}

export function indexOf(store: Store, segment: number): ArchiveIndex {
  return archiveIndex(store, Math.floor(segment / SEGMENTS_PER_PART));
}

/** Asks every part of the index about some terms, oldest part first. */
export async function askIndex<Reply>(
  store: Store,
  terms: string[],
  ask: (index: ArchiveIndex, hashes: string[]) => Promise<Reply>,
  segmentsMade?: number,
): Promise<Reply[]> {
  if (terms.length === 0) return [];
  const made = segmentsMade ?? (await readSegmentsMade(store));
  const parts = made === 0 ? 0 : Math.floor(made / SEGMENTS_PER_PART) + 1;
  const hashes = parts === 0 ? [] : terms.map(hashOf);
  return pLimit(5).map(Array.from({ length: parts }), (_, part) =>
    ask(archiveIndex(store, part), hashes),
  );
}

/** In order, the segments past `after` that have any of the terms. Each part gives `limit` at most. */
export async function segmentsWithAny(
  store: Store,
  terms: string[],
  {
    after = 0,
    limit = -1,
    segmentsMade,
  }: { after?: number; limit?: number; segmentsMade?: number } = {},
): Promise<number[]> {
  const parts = await askIndex(
    store,
    terms,
    (index, hashes) => index.withAny(hashes, after, limit),
    segmentsMade,
  );
  return parts.flat();
}
