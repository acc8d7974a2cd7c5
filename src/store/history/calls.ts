import type { Page, PageQuery } from "../../api/common.ts";
import type { Exchange } from "../../models/routing.ts";
import { bucket } from "../connection.ts";
import { numberIn } from "../paging.ts";
import { putOnce } from "../retry.ts";
import type { Store } from "../store.ts";
import type { EvaluationRow } from "../tables/evaluations.ts";

/** Where one evaluation's raw model calls are, in an R2 object that others may share. */
type CallsPlace = Pick<EvaluationRow, "callsKey" | "callsOffset" | "callsLength">;

const NOWHERE: CallsPlace = { callsKey: null, callsOffset: null, callsLength: null };
const REFERENCE = "\0";
const SHORTEST_SHARED_TEXT = 200;

/**
 * Two lines of JSON: the calls, then their long texts. Every call of an evaluation repeats the
 * subject, so a call holds a reference to each long text, and the text is stored once.
 */
function pack(exchanges: Exchange[]): Uint8Array {
  const texts = new Map<string, number>();
  const calls = JSON.stringify(exchanges, (_key, value: unknown) => {
    if (typeof value !== "string") return value;
    if (value.length < SHORTEST_SHARED_TEXT && !value.startsWith(REFERENCE)) return value;
    if (!texts.has(value)) texts.set(value, texts.size);
    return REFERENCE + texts.get(value);
  });
  return new TextEncoder().encode(`${calls}\n${JSON.stringify([...texts.keys()])}\n`);
}

function unpack(packed: string): Exchange[] {
  const [calls = "[]", textList = "[]"] = packed.split("\n");
  const texts: string[] = JSON.parse(textList);
  return JSON.parse(calls, (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(REFERENCE)
      ? texts[Number(value.slice(1))]
      : value,
  );
}

export function callsKey(name: string): string {
  return `calls/${name}`;
}

/** Writes the calls of several evaluations as one object, and says where each one's are. */
export async function putCalls(
  store: Store,
  key: string,
  lists: Exchange[][],
): Promise<CallsPlace[]> {
  const parts: Uint8Array[] = [];
  let end = 0;
  const places = lists.map((exchanges) => {
    if (exchanges.length === 0) return NOWHERE;
    const part = pack(exchanges);
    parts.push(part);
    end += part.length;
    return { callsKey: key, callsOffset: end - part.length, callsLength: part.length };
  });
  if (parts.length > 0) await putOnce(store, key, new Blob(parts));
  return places;
}

async function getCalls(store: Store, place: CallsPlace): Promise<Exchange[]> {
  const { callsKey: key, callsOffset: offset, callsLength: length } = place;
  if (key === null || offset === null || length === null) return [];
  const object = await bucket(store).get(key, { range: { offset, length } });
  return object ? unpack(await object.text()) : [];
}

/** Every call repeats the subject, so a page of large ones ends early. */
const CHARACTERS_PER_PAGE = 8_000_000;

export async function pageOfCalls(
  store: Store,
  place: CallsPlace,
  { limit, cursor }: PageQuery,
): Promise<Page<Exchange>> {
  const calls = await getCalls(store, place);
  const start = numberIn(cursor) ?? 0;
  const items: Exchange[] = [];
  let characters = 0;
  for (const call of calls.slice(start, start + limit)) {
    if (characters > CHARACTERS_PER_PAGE) break;
    items.push(call);
    characters += JSON.stringify(call).length;
  }
  const next = start + items.length;
  return { items, nextCursor: next < calls.length ? String(next) : null };
}
