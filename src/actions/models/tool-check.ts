import type { ChatCompletionFunctionTool } from "openai/resources";
import wording from "../../../prompts/parts/doctor.mustache";
import { toolRequest } from "../../evaluators/judge-chat.ts";
import { render } from "../../evaluators/prompting/render.ts";
import type { ChatMessage, ChatRequest, ModelServices } from "../../models/calls.ts";

export const doctorsWords = (name: string): string => render(wording, { [name]: true });

/**
 * Takes a model through what the Agent evaluator asks of it: tools alone, then its own request sent
 * back with the result, tools and a schema. Says whether it called the tool.
 */
export async function tryTools(
  { chat }: ModelServices,
  { replySchema, ...request }: ChatRequest,
): Promise<boolean> {
  const parameters = { type: "object", properties: {} };
  const tools: ChatCompletionFunctionTool[] = [
    {
      type: "function",
      function: { name: "get_sum", description: doctorsWords("tool"), parameters },
    },
  ];
  const messages: ChatMessage[] = [{ role: "user", content: doctorsWords("errand") }];
  const reply = await chat({ ...request, label: "tools", messages, tools });
  const results = reply.toolCalls.map(
    ({ id }): ChatMessage => ({ role: "tool", tool_call_id: id, content: doctorsWords("state") }),
  );
  const later = results.length > 0 ? [...messages, toolRequest(reply), ...results] : messages;
  await chat({ ...request, label: "tools/schema", messages: later, tools, replySchema });
  return results.length > 0;
}
