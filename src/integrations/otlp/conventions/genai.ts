import { defined, isRecord } from "../../../core/values.ts";
import { readTurns } from "../../../subject/conversation/read.ts";
import { asText } from "../../json.ts";
import { type Attributes, MESSAGE_EVENTS, type Span } from "../span.ts";
import {
  type Convention,
  documentsIn,
  flattenedList,
  isBrokenJson,
  listed,
  parsed,
  type Reading,
} from "./convention.ts";

// OpenTelemetry's GenAI conventions, and the flattened form that OpenLLMetry gave the older ones.

/** OpenLLMetry writes a message's parts as JSON, in the attribute that otherwise holds its text. */
function contentOf(role: unknown, content: unknown): unknown {
  const parts = role === "tool" ? undefined : parsed(content);
  const isPart = (part: unknown): boolean =>
    /^((input_|output_)?text|(input_)?image(_url)?|tool_(use|result)|thinking)$/.test(
      Object(part).type,
    );
  return Array.isArray(parts) && parts.some(isPart) ? parts : content;
}

function flatMessages(attributes: Attributes, prefix: string, speaker: string): unknown[] {
  return flattenedList(attributes, prefix).map((message) => {
    const { role = speaker, tool_call_id, refusal } = message;
    const calls = flattenedList(message, "tool_calls").map((call) => ({
      id: call.id,
      name: call.name ?? call["function.name"],
      arguments: call.arguments ?? call["function.arguments"],
    }));
    const { "function_call.name": name, "function_call.arguments": input } = message;
    const tool_calls = name === undefined ? calls : [...calls, { name, arguments: input }];
    // A call with no words is written with the text "null", or an empty JSON string.
    const isSilent = tool_calls.length > 0 && /^(null|None|"")$/.test(String(message.content));
    const content = isSilent ? null : (contentOf(role, message.content) ?? null);
    if (role === "thinking") return { role: "assistant", reasoning: content };
    return defined({ role, content, tool_calls, tool_call_id, refusal });
  });
}

/** Undefined when the span has none, and "cut" when a limit has taken some of them. */
function messagesIn(
  { attributes, isCut }: Span,
  [name, older]: [string, string],
  role: string,
): unknown[] | "cut" | undefined {
  const value = attributes[name] ?? attributes[older] ?? undefined;
  if (value === undefined) {
    const flat = flatMessages(attributes, older, role);
    if (flat.length === 0) return undefined;
    return isCut ? "cut" : flat;
  }
  if (attributes[name] === value && isBrokenJson(value)) return "cut";
  return readTurns(parsed(value)) ?? [{ role, content: value }];
}

function conversationIn(span: Span): Reading {
  const input = messagesIn(span, ["gen_ai.input.messages", "gen_ai.prompt"], "user");
  const output = messagesIn(span, ["gen_ai.output.messages", "gen_ai.completion"], "assistant");
  const instructions = parsed(span.attributes["gen_ai.system_instructions"]);
  const system = instructions ? [{ role: "system", content: instructions }] : [];
  return {
    ...(input === "cut" ? { cutInput: system } : { input: input && [...system, ...input] }),
    ...(output === "cut" ? { isOutputCut: true } : { output }),
  };
}

function flatTools(attributes: Attributes): unknown[] {
  return flattenedList(attributes, "llm.request.functions").map((tool) =>
    defined({
      name: tool.name,
      description: tool.description,
      parameters: parsed(tool.parameters ?? tool.arguments ?? tool.input_schema),
    }),
  );
}

export const genai: Convention = {
  keys: /^(gen_ai|llm\.request)\./,

  read(span) {
    const { attributes } = span;
    const { input, output, ...cuts } = conversationIn(span);
    const endings = [attributes["gen_ai.response.finish_reasons"]].flat();
    return {
      ...cuts,
      kind: asText(attributes["gen_ai.operation.name"] ?? attributes["llm.request.type"]),
      input: input ?? parsed(attributes["gen_ai.tool.call.arguments"]),
      // Pydantic AI puts an agent's answer in `final_result`.
      output: output ?? parsed(attributes["gen_ai.tool.call.result"] ?? attributes.final_result),
      tools: listed(attributes["gen_ai.tool.definitions"] ?? flatTools(attributes)),
      toolName: asText(attributes["gen_ai.tool.name"]),
      callId: asText(attributes["gen_ai.tool.call.id"]),
      documents: documentsIn(attributes["gen_ai.retrieval.documents"]),
      error: asText(attributes["error.type"]) ?? (endings.includes("error") ? "error" : undefined),
      metadata: {
        model: attributes["gen_ai.request.model"],
        agentName: attributes["gen_ai.agent.name"],
      },
    };
  },
};

// Up to version 1.36 of the GenAI conventions, each message was an event on its span.

/** The body is the event's attributes, or one of them as JSON. Its content may be JSON too. */
function messageOf(event: Record<string, unknown>): Record<string, unknown> {
  const body = Object(parsed(event["gen_ai.event.content"]) ?? event);
  const given = parsed(body.message);
  const fields = isRecord(given) && ("content" in given || "tool_calls" in given) ? given : body;
  const content = fields.content ?? body.message ?? null;
  const parts = parsed(content);
  const [, role = "assistant"] = /^gen_ai\.(\w+)\.message$/.exec(String(event.name)) ?? [];
  return defined({
    role,
    content: Array.isArray(parts) && parts.length > 0 && parts.every(isPart) ? parts : content,
    tool_calls: listed(fields.tool_calls),
    tool_call_id: role === "tool" ? body.id : undefined,
  });
}

/** Whether a list's element is a message part. A list in a message may also be plain data. */
function isPart(part: unknown): boolean {
  const kinds = ["text", "image", "toolUse", "toolResult", "reasoningContent"];
  return (
    isRecord(part) &&
    (kinds.some((kind) => kind in part) || /^(image|tool_)/.test(String(part.type)))
  );
}

export const genaiEvents: Convention = {
  keys: /^gen_ai\.events$/,

  read({ attributes }) {
    const events = [attributes[MESSAGE_EVENTS]].flat().filter(isRecord);
    const { sent, choices } = Object.groupBy(events, ({ name }) =>
      name === "gen_ai.choice" ? "choices" : "sent",
    );
    const [input, output] = [sent?.map(messageOf), choices?.slice(0, 1).map(messageOf)];
    if (attributes["gen_ai.operation.name"] !== "execute_tool") {
      return { input: input && readTurns(input), output: output && readTurns(output) };
    }
    return { input: parsed(input?.[0]?.content), output: output?.[0]?.content };
  },
};
