import { defined, isRecord } from "../../../core/values.ts";
import { readMessages, readTurns } from "../../../subject/conversation/read.ts";
import { isTextPart, type Turn } from "../../../subject/conversation/turn.ts";
import { asText, at, scalarsOf } from "../../json.ts";
import { MARK } from "../../redaction.ts";
import type { Attributes, Span } from "../span.ts";
import {
  type Convention,
  flattenedList,
  isBrokenJson,
  listed,
  parsed,
  under,
} from "./convention.ts";

/** What an instrumentation sends in place of content that it was told to hide. */
const HIDDEN = "__REDACTED__";

function partOf(flat: Attributes): object[] {
  const { type = "text", text, ...others } = under(flat, "message_content");
  const url = others["image.image.url"];
  if (url !== undefined || type === "image")
    return [{ type: "image_url", image_url: { url: url ?? "" } }];
  // The call itself is among the message's `tool_calls`.
  if (type === "tool_use") return [];
  return [text === undefined ? { type, ...others } : { type, text }];
}

function messageOf(flat: Attributes, speaker: string): Attributes {
  const message = under(flat, "message");
  const { role = speaker, name, tool_call_id, function_call_name: called } = message;
  const parts = flattenedList(message, "contents").flatMap(partOf);
  const calls = flattenedList(message, "tool_calls").map((call) => ({
    id: call["tool_call.id"],
    name: call["tool_call.function.name"],
    arguments: call["tool_call.function.arguments"],
  }));
  const function_call = called && { name: called, arguments: message.function_call_arguments_json };
  const isRepeated = parts.some(isTextPart);
  const content =
    parts.length === 0
      ? message.content
      : [...(isRepeated ? [] : [message.content ?? []].flat()), ...parts];
  return defined({
    role,
    name,
    content: content ?? null,
    tool_calls: calls,
    function_call,
    tool_call_id,
  });
}

function hides({ content }: Attributes): boolean {
  return [content].flat().some((part) => part === HIDDEN || at(part, "text") === HIDDEN);
}

/** Counts parts, reasoning and calls. Flattening often loses images, reasoning and past calls. */
function extent(turns: Turn[] = []): number {
  const things = turns.flatMap(({ content, reasoning, tool_calls = [] }) => [
    ...[content || []].flat(),
    ...(reasoning ? [reasoning] : []),
    ...tool_calls,
  ]);
  return things.length;
}

/** Also reads a request to OpenAI's Responses API, and a reply that is wrapped in a list. */
function turnsOfValue(value: unknown): Turn[] | undefined {
  if (isRecord(value) && "model" in value && "input" in value) {
    const { input, instructions: system } = value;
    const messages = Array.isArray(input) ? input : [{ role: "user", content: input }];
    return readTurns({ system, messages });
  }
  const [lone] = Array.isArray(value) && value.length === 1 ? value : [];
  return readTurns(value) ?? readTurns(lone);
}

/** A model's span has its input and its output twice: flattened, and as the provider's JSON. */
function side(
  { attributes, isCut }: Span,
  name: "input" | "output",
  speaker: string,
): { value?: unknown; cut?: unknown[] } {
  const given = attributes[`${name}.value`] ?? undefined;
  const isJson = attributes[`${name}.mime_type`] === "application/json";
  const written = given === HIDDEN ? undefined : given;
  const structure = parsed(written);
  const turns = turnsOfValue(structure);
  const value = isJson || turns ? structure : written;
  const kind = attributes["openinference.span.kind"];
  // A chain flattens only the first message of its state, so the JSON is used.
  if (kind === "TOOL" || (kind === "CHAIN" && value !== undefined && !isBrokenJson(value)))
    return { value };
  const flat = flattenedList(attributes, `llm.${name}_messages`).map((one) =>
    messageOf(one, speaker),
  );
  const isBroken = isJson && isBrokenJson(written);
  if (flat.length === 0 || flat.some(hides)) {
    return isBroken ? { cut: [] } : { value: kind === "LLM" ? (turns ?? value) : value };
  }
  if (isCut) {
    const isAnswer = name === "output" && typeof value === "string" && !isBroken;
    return turns || isAnswer ? { value: turns ?? value } : { cut: flat };
  }
  // What a source redacts in one form must not come back through the other.
  const isFuller =
    extent(turns) > extent(readMessages(flat)) && !JSON.stringify(flat).includes(MARK);
  return { value: isFuller ? turns : flat };
}

export const openinference: Convention = {
  keys: /^(openinference\.|llm\.|retrieval\.documents\.|(in|out)put\.value$)/,

  read(span) {
    const { attributes } = span;
    const kind = asText(attributes["openinference.span.kind"]);
    const [input, output] = [side(span, "input", "user"), side(span, "output", "assistant")];
    const tools = flattenedList(attributes, "llm.tools").flatMap(
      (tool) => tool["tool.json_schema"] ?? [],
    );
    const documents = flattenedList(attributes, "retrieval.documents").flatMap(
      (document) => document["document.content"] ?? [],
    );
    return {
      // The OpenAI Agents SDK's handoff is the model's own call, a second time under another name.
      kind: kind === "TOOL" && span.name.startsWith("handoff to ") ? "handoff" : kind,
      input: input.value,
      cutInput: input.cut,
      output: output.value,
      isOutputCut: output.cut && true,
      tools: listed(tools) ?? listed(at(parsed(attributes["llm.invocation_parameters"]), "tools")),
      toolName: asText(attributes["tool.name"]),
      callId: asText(attributes["tool.id"] ?? attributes["tool_call.id"]),
      documents: documents.length > 0 ? documents : undefined,
      metadata: {
        model: attributes["llm.model_name"],
        agentName: attributes["agent.name"],
        ...scalarsOf(parsed(attributes.metadata)),
      },
    };
  },
};
