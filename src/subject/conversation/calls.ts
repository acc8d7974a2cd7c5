import { structureOf } from "../../core/json.ts";
import { defined, isRecord } from "../../core/values.ts";
import { callFields } from "./parts.ts";
import { type Turn, textOf } from "./turn.ts";

/** A call as a rule reads it. */
export interface MadeCall {
  name: string;
  arguments: unknown;
  result?: unknown;
  failed: boolean;
}

/** The calls in some turns, in order, each with its result. */
export function callsIn(turns: Turn[]): MadeCall[] {
  const calls: MadeCall[] = [];
  const answered = new Set<MadeCall>();
  // Some servers give no ids, or reuse them in every turn, so the newest turn's calls match first.
  const waiting = new Map<string, MadeCall[]>();
  const take = (key: string): MadeCall | undefined => {
    const queue = waiting.get(key) ?? [];
    let call = queue.pop();
    while (call && answered.has(call)) call = queue.pop();
    return call;
  };
  for (const turn of turns) {
    const made = (turn.role === "assistant" ? (turn.tool_calls ?? []) : []).map(
      ({ id, function: { name, arguments: text } }) => ({
        keys: [`id ${id}`, `name ${name}`, "any"],
        call: { name, arguments: text.trim() === "" ? {} : structureOf(text), failed: false },
      }),
    );
    for (const { call } of made) calls.push(call);
    for (const { keys, call } of made.toReversed()) {
      for (const key of keys) waiting.get(key)?.push(call) ?? waiting.set(key, [call]);
    }
    if (turn.role !== "tool") continue;
    const { tool_call_id: id, name } = turn;
    const call = id ? (take(`id ${id}`) ?? take("id ")) : (take(`name ${name}`) ?? take("any"));
    if (!call) continue;
    answered.add(call);
    call.result = structureOf(textOf(turn));
    call.failed = turn.is_error === true;
  }
  return calls;
}

/** Expected calls, as names or as calls of any format. Undefined for anything else. */
export function readCalls(given: unknown): { name: string; arguments?: unknown }[] | undefined {
  const value = structureOf(given);
  if (!Array.isArray(value)) return undefined;
  const calls = value.map((call) => {
    const { name, arguments: input } = callFields(isRecord(call) ? call : { name: call });
    return typeof name === "string" ? defined({ name, arguments: structureOf(input) }) : undefined;
  });
  return calls.every((call) => call !== undefined) ? calls : undefined;
}
