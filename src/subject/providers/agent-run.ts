import { defined } from "../../core/values.ts";
import type { ContentProvider } from "../provider.ts";
import { asText, field } from "./fields.ts";

export const agentRun: ContentProvider = {
  type: "agent-run",
  reads: "{message, finalPayload, steps?, input?}",
  shape(record) {
    const message = field(record, "message", "finalMessage");
    const data = defined({
      input: field(record, "input"),
      finalPayload: field(record, "finalPayload"),
      message,
      steps: field(record, "steps"),
    });
    return defined({ text: asText(field(record, "finalMessage") ?? message), data });
  },
};
