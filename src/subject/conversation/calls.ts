import { structureOf } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { defined, isRecord, looseName } from "../../core/values.ts";
import { withRole } from "./dialects.ts";
import { callFields, type Fields, first, piecesOf, readCall, saysFailed } from "./parts.ts";
import { readTurns } from "./read.ts";
import { asWord, type Turn, textOf, toolResult } from "./turn.ts";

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

// Tool calls inside data that is not a conversation, such as a framework's result object.

/** Fields that hold nothing but calls. */
const CALL_LIST =
  /^((tool|function)(calls?|invocations|uses)|tools(used|called)|intermediatesteps)$/;
/** Names for a call's arguments that neither ordinary data nor a tool's definition uses. */
const CALL_ARGUMENTS = ["arguments", "args", "tool_input", "toolInput"];
const RESULTS = ["error", "result", "output", "observation"];

/** A call, with the result that `step` holds once it has ended. */
function callTurns(fields: Fields, step = fields): Turn[] | undefined {
  const call = readCall(fields);
  if (!call) return undefined;
  const failed = saysFailed(step) || step.error != null;
  const result = first(step, RESULTS);
  const ending = result != null || failed ? [toolResult(call.id, result, failed)] : [];
  return [{ role: "assistant", content: null, tool_calls: [call] }, ...ending];
}

/** An entry in a list of calls: a name, a call, or LangChain's action with its observation. */
function listedTurns(entry: unknown): Turn[] {
  const [action, observation] = Array.isArray(entry) ? entry : [];
  const step = action === undefined ? structureOf(entry) : { action, observation };
  if (typeof step === "string" && /^[\w.:-]+$/.test(step)) return callTurns({ name: step }) ?? [];
  const call = isRecord(step) && [step.action, step].find(isRecord);
  const read = call && callTurns([call.kwargs, call.payload].find(isRecord) ?? call, step);
  return read || [{ role: "assistant", content: null, unread_calls: [entry] }];
}

/** A record that is by itself a call or a result, and not the definition of a tool. */
function loneTurns(record: Fields): Turn[] | undefined {
  const holder = isRecord(record.function) ? record.function : record;
  const type = asWord(record.type ?? record.part_kind ?? "");
  if (type === "tool-return") return [toolResult(record.tool_call_id, record.content)];
  if (first(holder, CALL_ARGUMENTS) != null || "toolName" in record || "tool_name" in record) {
    const isCall = !/result|error|prompt|delta|start/.test(type) && callFields(record).arguments;
    if (isCall) return callTurns(record);
  }
  if (type === "function") return undefined;
  const acts = piecesOf(record).some((piece) => "call" in piece || "result" in piece);
  return acts ? readTurns({ role: "assistant", content: [record] }) : undefined;
}

function search(given: unknown, depth: number): Turn[] {
  const value = structureOf(given);
  if (typeof value === "string") {
    const isTagged = value.includes("<tool_call>");
    return (isTagged && readTurns({ role: "assistant", content: value })) || [];
  }
  if (typeof value !== "object" || value === null || depth > LIMITS.jsonDepth) return [];
  if (Array.isArray(value)) return value.flatMap((item) => search(item, depth + 1));
  const record = value as Fields;
  const whole = (withRole(record) && readTurns(record)) || loneTurns(record);
  if (whole) return whole;
  return Object.entries(record).flatMap(([name, item]) => {
    if (name === "tools" || !item) return [];
    const isCalls = CALL_LIST.test(looseName(name));
    return isCalls ? [structureOf(item)].flat().flatMap(listedTurns) : search(item, depth + 1);
  });
}

/** The calls at any depth of a value, and their results, without the words around them. */
export function callsWithin(value: unknown): Turn[] {
  // A result object lists one call in several places, under one id.
  const seen = new Set<string>();
  const isFirst = (id: string | undefined, what: string): boolean =>
    !id || seen.size < seen.add(`${id} ${what}`).size;
  return search(value, 0).flatMap((turn): Turn[] => {
    if (turn.role === "tool") return isFirst(turn.tool_call_id, "result") ? [turn] : [];
    const { unread_calls } = turn;
    const tool_calls = (turn.tool_calls ?? []).filter(({ id, function: { name } }) =>
      isFirst(id, `calls ${name}`),
    );
    return [
      ...(tool_calls.length > 0 ? [{ role: "assistant", content: null, tool_calls }] : []),
      ...(unread_calls ? [{ role: "assistant", content: null, unread_calls }] : []),
    ];
  });
}

/** The turns of one step of an agent's run. A known step needs less evidence to count as a call. */
function stepTurns(step: unknown): Turn[] | undefined {
  const turns = readTurns(step);
  if (turns || !isRecord(step)) return turns;
  if (Array.isArray(step.content)) return readTurns({ role: "assistant", content: step.content });
  const fields = isRecord(step.action) ? step.action : step;
  const namesTool = Object.keys(fields).some((name) => /^tool(_?name)?$/i.test(name));
  const kind = step.type ?? step.kind;
  const isCall =
    kind == null ? callFields(fields).arguments != null : /tool|function/i.test(asWord(kind));
  const own = (namesTool || isCall) && callTurns(fields, step);
  if (own) return own;
  const acts = callsWithin(step);
  return acts.length > 0 || (step.toolCalls ?? step.tool_calls) ? acts : undefined;
}

/** The turns of an agent run's steps, of any shape. Undefined when no step is understood. */
export function turnsOfSteps(steps: unknown): Turn[] | undefined {
  const read = [steps ?? []].flat().map(stepTurns);
  const isUnknown = read.length > 0 && read.every((turns) => turns === undefined);
  return isUnknown ? undefined : read.flatMap((turns) => turns ?? []);
}
