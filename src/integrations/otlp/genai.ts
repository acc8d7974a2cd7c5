import { asText, at, listAt, unpacked } from "../json.ts";
import { chatTurn, plainly, type Turn, toolCall, toolResult, turn } from "../sources/turns.ts";
import { type Convention, flattenedList } from "./convention.ts";
import type { Attributes } from "./span.ts";

const NOT_SPOKEN: unknown[] = ["tool_call", "tool_call_response", "reasoning"];

function turnsOf(message: unknown): Turn[] {
  if (at(message, "parts") === undefined) return chatTurn(message);
  const parts = listAt(message, "parts");
  const ofType = (type: string): unknown[] => parts.filter((part) => at(part, "type") === type);
  const calls = ofType("tool_call").map((call) =>
    toolCall(at(call, "id"), at(call, "name"), at(call, "arguments")),
  );
  const results = ofType("tool_call_response").map((part) =>
    toolResult(at(part, "id"), at(part, "response") ?? at(part, "result")),
  );
  // Redaction may have put text in the place of the list.
  const spoken = asText(at(message, "parts")) ?? parts.filter(isSpoken);
  return [...results, ...turn(at(message, "role"), spoken, calls)];
}

function isSpoken(part: unknown): boolean {
  return !NOT_SPOKEN.includes(at(part, "type"));
}

/** Messages under the current name, or under the older one, whole or flattened. */
function messages(attributes: Attributes, name: string, older: string, role: string): Turn[] {
  const value = attributes[name] ?? attributes[older] ?? undefined;
  if (value === undefined) {
    return flattenedList(attributes, older).flatMap((message) =>
      turn(message.role ?? role, message.content),
    );
  }
  const list = unpacked(value);
  const areMessages = Array.isArray(list) && list.every((item) => at(item, "role") !== undefined);
  return areMessages ? list.flatMap(turnsOf) : turn(role, value);
}

export const genai: Convention = {
  owns: (key) => key.startsWith("gen_ai."),

  read(attributes) {
    const input = [
      ...turn("system", unpacked(attributes["gen_ai.system_instructions"])),
      ...messages(attributes, "gen_ai.input.messages", "gen_ai.prompt", "user"),
    ];
    const output = messages(attributes, "gen_ai.output.messages", "gen_ai.completion", "assistant");
    const documents = [unpacked(attributes["gen_ai.retrieval.documents"]) ?? []].flat();
    return {
      kind: asText(attributes["gen_ai.operation.name"]),
      input: input.length > 0 ? plainly(input, "user") : undefined,
      output: output.length > 0 ? plainly(output, "assistant") : undefined,
      documents: documents.map((document) => at(document, "content") ?? document),
      metadata: {
        model: attributes["gen_ai.request.model"],
        sessionId: attributes["gen_ai.conversation.id"],
        agentName: attributes["gen_ai.agent.name"],
      },
    };
  },
};
