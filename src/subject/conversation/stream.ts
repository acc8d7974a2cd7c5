// Puts a streamed reply together, from the events of OpenAI, Anthropic, Gemini, Ollama or the AI SDK.
import { isRecord } from "../../core/values.ts";
import { endingOf, whyUnfinished } from "./ending.ts";
import type { Fields } from "./parts.ts";
import { asWord } from "./turn.ts";

interface Streamed {
  /** For `readTurns`. */
  reply: unknown;
  /** Why the reply ended. Undefined when no event said that it had. */
  ending: string | undefined;
  /** False when every known event has a generic name, which a custom stream may use too. */
  isProviders: boolean;
}

const COMMON_EVENT = /^((text|reasoning)-delta|tool-(call|result|error)|finish|abort)$/;

const recordsIn = (value: unknown): Fields[] => [value ?? []].flat().filter(isRecord);

class Assembly {
  readonly parts: Fields[] = [];
  readonly #calls = new Map<unknown, Fields>();
  ending: string | undefined;
  /** The items of each whole response, of which an agent's loop streams several. */
  readonly items: unknown[] = [];

  /** A later step replaces an earlier step's ending, unless that ending was a failure. */
  #end(ending: string | undefined): void {
    if (!whyUnfinished(this.ending)) this.ending = ending;
  }

  write(type: "text" | "reasoning", text: unknown): void {
    for (const part of recordsIn(text)) {
      if (part.thinking) this.write("reasoning", part.thinking);
      else this.write(type, part.text);
    }
    if (typeof text !== "string" || text === "") return;
    this.#end(undefined);
    const last = this.parts.at(-1);
    if (last?.type === type) last.text += text;
    else this.parts.push({ type, text });
  }

  /** Adds a piece of a call's arguments. `key` says which call the piece belongs to. */
  call(key: unknown, fields: Fields, piece: unknown): void {
    const known = this.#calls.get(key);
    // Some servers give every call the same index.
    const isNew = !known || (fields.id && fields.id !== known.id);
    const call = isNew ? { type: "tool_call", ...fields, arguments: "" } : known;
    if (isNew) this.parts.push(call);
    this.#end(undefined);
    this.#calls.set(key, call);
    call.name ||= fields.name;
    call.arguments +=
      typeof piece === "string" ? piece : piece == null ? "" : JSON.stringify(piece);
  }

  /** A piece of a chat completion's message, or of Ollama's. */
  delta(delta: Fields): void {
    const { content, refusal, reasoning_content, reasoning, thinking, function_call } = delta;
    this.write("reasoning", reasoning_content ?? reasoning ?? thinking);
    this.write("text", content || refusal);
    const calls = function_call ? { index: 0, function: function_call } : delta.tool_calls;
    for (const { index, id, function: called } of recordsIn(calls)) {
      const [{ name, arguments: piece } = {}] = recordsIn(called);
      this.call(index ?? id ?? {}, { id, name }, piece);
    }
  }

  /** False for an event of no known format. */
  add(event: Fields): boolean {
    const { choices, candidates, message, response, type } = event;
    const [choice] = recordsIn(choices).filter(({ index }) => !index);
    const [content] = recordsIn(recordsIn(candidates)[0]?.content);
    if (choice)
      this.delta([choice.delta, choice.message].find(isRecord) ?? { content: choice.text });
    else if (content) {
      for (const part of recordsIn(content.parts)) {
        if (typeof part.text === "string")
          this.write(part.thought ? "reasoning" : "text", part.text);
        else this.parts.push(part);
      }
    } else if ("done" in event && "model" in event) {
      this.delta(isRecord(message) ? message : { ...event, content: response });
    } else if (!choices && !candidates && !this.#addTyped(asWord(type), event)) return false;
    this.#end(endingOf(event) ?? this.ending);
    return true;
  }

  #addTyped(type: string, event: Fields): boolean {
    const { index, toolCallId, toolName } = event;
    const [block = {}] = recordsIn(event.content_block);
    const [delta = {}] = recordsIn(event.delta);
    if (/^response\.(completed|incomplete|failed)$/.test(type)) {
      for (const item of recordsIn(recordsIn(event.response)[0]?.output)) this.items.push(item);
      this.#end(endingOf(event.response) ?? "stop");
    } else if (/^(response\.|message_start$|start-step$)/.test(type)) this.#end(undefined);
    else if (type === "content_block_start") {
      if (/tool_use$/.test(asWord(block.type)))
        this.call(index, { id: block.id, name: block.name }, "");
      else if (/tool_result$/.test(asWord(block.type))) this.parts.push(block);
      else this.write("text", block.text);
    } else if (type === "content_block_delta") {
      this.write("text", delta.text);
      this.write("reasoning", delta.thinking);
      if (delta.partial_json) this.call(index, {}, delta.partial_json);
    } else if (type === "message_delta") this.#end(endingOf(delta));
    else if (type === "text-delta" || type === "reasoning-delta") {
      this.write(
        type === "text-delta" ? "text" : "reasoning",
        event.delta ?? event.text ?? event.textDelta,
      );
    } else if (type === "tool-input-available" || type === "tool-input-error") {
      this.parts.push({ type: "tool-call", toolCallId, toolName, input: event.input });
    } else if (type === "tool-output-available" || type === "tool-output-error") {
      const result = {
        type: "tool-result",
        toolCallId,
        output: event.output,
        error: event.errorText,
      };
      if (!event.preliminary) this.parts.push(result);
    } else if (/^tool-(call|result|error)$/.test(type)) {
      if (!event.preliminary) this.parts.push(event);
    } else if (type === "finish" || type === "abort") this.#end(type);
    else return false;
    return true;
  }
}

export function isErrorEvent(event: unknown): boolean {
  return isRecord(event) && (event.type === "error" || (!event.type && Boolean(event.error)));
}

/** Undefined when no event is of a known format. */
export function assemble(events: unknown[]): Streamed | undefined {
  const assembly = new Assembly();
  const known = events.filter(isRecord).filter((event) => assembly.add(event));
  if (known.length === 0) return undefined;
  const { items, parts: content, ending } = assembly;
  const isProviders = known.some((event) => !COMMON_EVENT.test(asWord(event.type)));
  return { reply: items.length > 0 ? items : { role: "assistant", content }, ending, isProviders };
}
