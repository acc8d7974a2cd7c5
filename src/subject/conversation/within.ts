// Finds tool calls inside data that is not a conversation, such as a framework's result object.
import { structureOf } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { isRecord, looseName } from "../../core/values.ts";
import { withRole } from "./dialects.ts";
import { callFields, type Fields, first, piecesOf, readCall, saysFailed } from "./parts.ts";
import { readTurns } from "./read.ts";
import { asWord, type Turn, toolResult } from "./turn.ts";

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
