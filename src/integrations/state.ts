// A graph gives back its whole state, in which the chat so far comes before the run's own turns.
import { isRecord } from "../core/values.ts";
import type { Fields } from "../subject/conversation/parts.ts";
import { readConversation, readMessages, readTurns } from "../subject/conversation/read.ts";
import { isUser, type Turn, textOf, written } from "../subject/conversation/turn.ts";

interface State {
  /** Undefined where the output has none. */
  history?: Turn[];
  turns: Turn[];
  rest: Fields;
}

const wordsOf = (turn: Turn): string => textOf(turn).replace(/\s/g, "");

/** A value as turns. What is no conversation is one turn of the given speaker's. */
export function asTurns(value: unknown, role: string): Turn[] {
  if (value === undefined) return [];
  return readTurns(value) ?? readMessages([{ role, content: written(value) }]) ?? [];
}

/** The index of the last turn with the same speaker and the same words, or -1. */
export function placeOf(turn: Turn | undefined, turns: Turn[]): number {
  const words = turn && wordsOf(turn);
  return turns.findLastIndex((one) => one.role === turn?.role && wordsOf(one) === words);
}

/** A node of LangGraph may return its change of state inside a command. */
function updateIn(output: unknown): unknown {
  const [command, ...others] = [output].flat();
  const isCommand = others.length === 0 && isRecord(command) && "goto" in command;
  return (isCommand && command.update) || output;
}

/** Splits a state after the last turn of the input. Undefined if the output is no conversation. */
export function readState(input: unknown, output: unknown): State | undefined {
  const { turns: all, rest = {} } = readConversation(updateIn(output)) ?? {};
  if (!all) return undefined;
  const sentAt = all.some(isUser) ? placeOf(asTurns(input, "user").at(-1), all) : -1;
  const start = (sentAt < 0 ? all.findLastIndex(isUser) : sentAt) + 1;
  return { history: start > 0 ? all.slice(0, start) : undefined, turns: all.slice(start), rest };
}
