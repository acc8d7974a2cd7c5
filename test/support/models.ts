import { openModelClient } from "../../src/models/client.ts";
import { ModelProfile } from "../../src/models/profile.ts";
import { route } from "../../src/models/router.ts";

/** A profile whose model is named after it. */
export const profileOn = (baseUrl, id, fields = {}) =>
  ModelProfile.parse({ id, model: id, baseUrl, ...fields });

export const routingOf = (input) =>
  route({ need: "chat", settings: {}, profiles: [], judgeModels: [], secrets: {}, ...input });

/** Takes the router's input and the session's options together. */
export const sessionOf = (input) =>
  openModelClient({ secrets: {}, ...input, routing: routingOf(input) });

export const chatRequest = (fields = {}) => ({
  label: "verdict",
  messages: [{ role: "user", content: "Is this reply good?" }],
  replySchema: { type: "object", properties: { answer: { enum: ["Poor", "Good"] } } },
  maxTokens: 500,
  temperature: 0,
  ...fields,
});

export const providerError = (status, error = {}, headers = {}) => ({
  status,
  headers,
  body: { error: { message: "Something went wrong.", ...error } },
});

/** An outage that is retried without a wait. */
export const DOWN = providerError(503, {}, { "retry-after-ms": "0" });
