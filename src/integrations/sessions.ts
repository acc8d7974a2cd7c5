import type { DeliveryError } from "../api/sources.ts";
import { AssayError } from "../core/errors.ts";
import { canonicalJson } from "../core/hash.ts";
import { LIMITS } from "../core/limits.ts";
import { byteLength } from "../core/values.ts";
import { isTextPart, type Turn, textOf } from "../subject/conversation/turn.ts";
import { type Scalars, unpacked } from "./json.ts";
import type { Ignored } from "./sources/contract.ts";
import { type Arrival, type Reader, type ShapedArrival, shapeArrival } from "./sources/events.ts";
import { asTurns } from "./state.ts";

/** The lists that a session has once, with the entries of all its runs. */
const GATHERED = ["context", "tools", "files"];

const ONLY_A_TITLE = "This trace only gives the chat a title, and is no turn of it.";
const JUDGE_THE_REST = "To judge the session without that trace, delete its delivery and replay.";

/** Traces that are judged as one conversation. `subjectId` is the session's id. */
export interface Session extends Arrival {
  subjectId: string;
  /** In the order that they began. Each is read when its turn comes, to bound the memory used. */
  traces: { id: string; read(): Promise<Arrival> }[];
}

/** By trace id, those that are no part of the subject: with nothing to judge, or with no answer. */
export type LeftOut = Map<string, Ignored | { agentFailure: string }>;

export function isSession(arrival: Arrival): arrival is Session {
  return "traces" in arrival;
}

/** A conversation with a run missing might pass on what is left, so the whole session fails. */
function sessionFailure(fault: unknown, traceId: string): unknown {
  if (!(fault instanceof AssayError)) return fault;
  const { code, message, hint } = fault.details;
  return new AssayError(400, {
    code,
    message: `The session was not judged, because of its trace ${traceId}: ${message}`,
    hint: `${hint ?? ""} ${JUDGE_THE_REST}`.trim(),
  });
}

/** The error of the sound traces in a session where a run failed. Only that run is counted. */
export function sessionUnfinished(message: string): DeliveryError {
  return { code: "session_unfinished", message, hint: JUDGE_THE_REST };
}

function tooLong(): AssayError {
  return new AssayError(413, {
    code: "subject_too_large",
    message: `The session's conversation is over the limit of ${LIMITS.subjectBytes / 2 ** 20} MiB.`,
    hint: 'To judge its traces one by one, remove the source\'s "sessionIdleMs" and replay.',
  });
}

/** One subject for a session. It carries the ids of the last run, where a sink puts the score. */
export async function shapeSession(
  { subjectId, traces }: Session,
  reader: Reader,
): Promise<(ShapedArrival | Ignored) & { leftOut: LeftOut }> {
  const transcript = new Transcript();
  const lists = new Map(GATHERED.map((name) => [name, new Map<string, unknown>()]));
  const leftOut: LeftOut = new Map();
  const reasons = new Set<string>();
  let failure: string | undefined;
  let [metadata, ids, bytes]: [Scalars, Scalars, number] = [{}, {}, 0];
  for (const { id, read } of traces) {
    const given = await read()
      .then((trace) => shapeArrival(trace, reader))
      .catch((fault) => Promise.reject(sessionFailure(fault, id)));
    const shaped = "isChore" in given && given.isChore ? { ignored: ONLY_A_TITLE } : given;
    if ("ignored" in shaped) {
      leftOut.set(id, shaped);
      reasons.add(shaped.ignored);
      continue;
    }
    const { subject, agentFailure } = shaped;
    if (agentFailure) {
      leftOut.set(id, { agentFailure });
      failure ??= `The session was not judged, because of its trace ${id}: ${agentFailure}`;
    }
    const run = [subject.messages, subject.output].flatMap((part) => asTurns(part, "assistant"));
    const added: unknown[] = transcript.add(asTurns(subject.input, "user"), run);
    for (const [name, entries] of lists) {
      for (const entry of [subject[name] ?? []].flat()) {
        const key = canonicalJson(entry);
        if (!entries.has(key)) added.push(entry);
        entries.set(key, entry);
      }
    }
    bytes += byteLength(JSON.stringify(added));
    if (bytes > LIMITS.subjectBytes) throw tooLong();
    metadata = { ...metadata, ...shaped.metadata };
    ids = shaped.ids;
  }
  const traceCount = traces.length - leftOut.size;
  if (traceCount === 0 && !failure) return { ignored: [...reasons].join(" "), leftOut };
  const gathered = [...lists].flatMap(([name, entries]) =>
    entries.size > 0 ? [[name, [...entries.values()]]] : [],
  );
  return {
    subject: { messages: transcript.turns, ...Object.fromEntries(gathered) },
    ids: { ...ids, sessionId: subjectId, traceCount },
    subjectId,
    metadata,
    leftOut,
    agentFailure: failure,
  };
}

/**
 * A turn with a comparable mark for its words and for each call. Applications regroup a history
 * when they send it back, and often drop its tool calls, so whole turns cannot be compared.
 */
interface Entry {
  turn: Turn;
  /** The mark of what was said, or of the call that a result answers. */
  said?: string;
  calls: string[];
  /** The user's turn that came last before this one in its own trace. */
  question?: Turn;
  /** Earlier turns that only a later history had, such as those of a trace that never came. */
  before: Entry[];
}

function isInstruction({ role }: Turn): boolean {
  return role === "system" || role === "developer";
}

function markOf(turn: Turn): string {
  const attachments = Array.isArray(turn.content)
    ? turn.content.filter((part) => !isTextPart(part))
    : [];
  return canonicalJson([turn.role, textOf(turn).replace(/\s/g, ""), attachments]);
}

/** A result is marked by its call, since a tool's span and a prompt write one value differently. */
function entriesOf(turns: Turn[]): Entry[] {
  const unanswered = new Map<string, string[]>();
  let question: Turn | undefined;
  return turns.map((turn) => {
    const calls = (turn.tool_calls ?? []).map(({ id, function: called }) => {
      const mark = `call ${canonicalJson([called.name, unpacked(called.arguments)])}`;
      append(unanswered, id, mark);
      return mark;
    });
    const entry = { turn, calls, question, before: [] };
    if (turn.role === "user") question = turn;
    const answered = turn.role === "tool" && unanswered.get(turn.tool_call_id ?? "")?.shift();
    if (answered) return { ...entry, said: `result of ${answered}` };
    return calls.length > 0 && !turn.content ? entry : { ...entry, said: markOf(turn) };
  });
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

function inOrder(entries: Entry[]): Turn[] {
  return entries.flatMap(({ before, turn }) => [...inOrder(before), turn]);
}

/** A question that was asked inside a longer prompt, or with an image, often comes back bare. */
function restates(turn: Turn, question: Turn | undefined): boolean {
  if (!question || turn.role !== "user" || typeof turn.content !== "string") return false;
  return textOf(question).includes(turn.content);
}

/** The part of a turn that is new, given the earlier entries that hold its words and its calls. */
function newPart(entry: Entry, saidIn: Entry | undefined, callsIn: (Entry | undefined)[]): Entry[] {
  const isNew = (_: unknown, index: number): boolean => !callsIn[index];
  const [said, calls] = [saidIn ? undefined : entry.said, entry.calls.filter(isNew)];
  if (said === undefined && calls.length === 0) return [];
  const { tool_calls = [], ...turn } = entry.turn;
  if (saidIn) turn.content = null;
  if (calls.length > 0) turn.tool_calls = tool_calls.filter(isNew);
  return [{ ...entry, said, calls, turn }];
}

/**
 * Builds one conversation from the runs of a session, added in the order that they began. A run may
 * be sent the whole history, part of it or none, and what that history repeats is not added again.
 * A run's question is always new, since people do say "yes" twice.
 */
export class Transcript {
  readonly #entries: Entry[] = [];
  /** For each mark, the entries that have it. */
  readonly #holders = new Map<string, Entry[]>();
  #lastAsked: Entry[] = [];

  get turns(): Turn[] {
    return inOrder(this.#entries);
  }

  /** Gives the turns that were new. */
  add(history: Turn[], run: Turn[]): Turn[] {
    const entries = entriesOf([...history, ...run]);
    const newFrom = this.#endOfPast(entries.slice(0, history.length));
    const holderOf = this.#matcher();
    const added: Entry[] = [];
    /** Changed instructions are placed where this run starts, wherever its history had them. */
    const instructions: Entry[] = [];
    let unplaced: Entry[] = [];
    for (const [index, entry] of entries.entries()) {
      if (isInstruction(entry.turn)) {
        const isChange = index < newFrom && this.#entries.length > 0;
        if (!holderOf(entry.said)) (isChange ? instructions : unplaced).push(entry);
      } else if (index >= newFrom) {
        unplaced.push(entry);
      } else {
        const [saidIn, callsIn] = [holderOf(entry.said), entry.calls.map(holderOf)];
        unplaced.push(...newPart(entry, saidIn, callsIn));
        const known = saidIn ?? callsIn.find(Boolean);
        if (!known) continue;
        for (const missing of unplaced.filter(({ turn }) => !restates(turn, known.question))) {
          known.before.push(missing);
          added.push(missing);
        }
        unplaced = [];
      }
    }
    for (const entry of [...instructions, ...unplaced]) {
      this.#entries.push(entry);
      added.push(entry);
    }
    this.#remember(added, entries.slice(history.length));
    return added.map(({ turn }) => turn);
  }

  /** The nth time that a history has a mark, the mark stands for the nth entry that has it. */
  #matcher(): (mark: string | undefined) => Entry | undefined {
    const met = new Map<string, number>();
    return (mark) => {
      if (mark === undefined) return undefined;
      const earlier = met.get(mark) ?? 0;
      met.set(mark, earlier + 1);
      return this.#holders.get(mark)?.[earlier];
    };
  }

  /** Where the new part of a history starts: at the awaited tool results, or at the question. */
  #endOfPast(history: Entry[]): number {
    const awaitsResults = this.#entries.at(-1)?.turn.tool_calls !== undefined;
    const isPrompt = ({ turn }: Entry): boolean =>
      turn.role === "user" || isInstruction(turn) || (awaitsResults && turn.role === "tool");
    const start = history.findLastIndex((entry) => !isPrompt(entry)) + 1;
    const asked = history.slice(start).filter(({ turn }) => !isInstruction(turn));
    // Some applications send back the user's turns alone.
    const repeats = this.#lastAsked.every(({ said }, index) => said === asked[index]?.said);
    const first = (repeats ? asked[this.#lastAsked.length] : undefined) ?? asked[0];
    this.#lastAsked = asked;
    return first ? history.indexOf(first) : history.length;
  }

  #remember(added: Entry[], run: Entry[]): void {
    for (const entry of added) {
      for (const mark of [entry.said ?? [], entry.calls].flat()) append(this.#holders, mark, entry);
    }
    // What a run said over several steps often comes back as one message.
    const spoken = run.filter(({ turn }) => turn.role === "assistant" && turn.content);
    const content = spoken.map(({ turn }) => textOf(turn)).join("");
    if (spoken.length < 2) return;
    append(this.#holders, markOf({ role: "assistant", content }), spoken[0] as Entry);
  }
}
