import canaryText from "../../prompts/parts/canary.mustache";
import { defined, isRecord } from "../core/values.ts";
import type { Warning } from "../rubric/result.ts";
import type { Settings } from "../rubric/settings.ts";
import type { ChatReply, ChatRequest, Prepared, WireCall } from "./calls.ts";
import { cutOffIn, readChat, textOf } from "./completion.ts";
import { routeUrl } from "./endpoint.ts";
import type { ModelProfile } from "./profile.ts";
import type { Quirk } from "./quirks.ts";
import type { Candidate } from "./routing.ts";
import { CHAT_ROUTE } from "./transport.ts";
import { estimateTokens } from "./usage.ts";

/** For a call whose reply is not read. OpenAI takes no smaller cap. */
export const FEW_TOKENS = { maxTokens: 16 };

export function chatCall(request: ChatRequest, tuning: Tuning): WireCall<ChatReply> {
  return {
    label: request.label,
    promptTokens: estimateTokens(request.messages.map(({ content }) => textOf(content))),
    hasImages: hasImages(request),
    contextTokens: (profile) => profile.contextTokens,
    prepare: (candidate, quirks) => prepareChat(request, tuning, candidate, quirks),
    read: readChat,
    replyInError: cutOffIn,
    canary: () =>
      chatCall(
        { label: "canary", messages: [{ role: "user", content: canaryText }], ...FEW_TOKENS },
        FEW_TOKENS,
      ),
  };
}

/** OpenAI's reasoning guide says to reserve this many. Only the tokens written are paid for. */
const THINKING_TOKENS = 25_000;
/** The limit on a token's alternatives where it is below OpenAI's 20, as it was in early vLLM. */
const FEW_ALTERNATIVES = 5;
/** Google warns that these models may loop at any temperature below their default. */
const LOOPS_WHEN_COLD = /gemini-([3-9]|\d\d|(pro|flash)(-lite)?-latest)/i;

/** An evaluation's own settings. They outrank the profile's, which outrank the evaluator's. */
type Tuning = Pick<Settings, "maxTokens" | "temperature">;

interface Generation {
  maxTokens: number;
  temperature: number | undefined;
  thinks: boolean;
  /** Which of the two the user chose. */
  chosen: Tuning;
}

function generationFor(
  request: ChatRequest,
  tuning: Tuning,
  profile: ModelProfile,
  quirks: Quirk[],
): Generation {
  const { maxTokens = profile.maxTokens, temperature = profile.temperature } = tuning;
  const thinks = thinksFirst(profile, quirks);
  return {
    maxTokens: maxTokens ?? request.maxTokens + (thinks ? THINKING_TOKENS : 0),
    temperature:
      temperature ?? (LOOPS_WHEN_COLD.test(profile.model) ? undefined : request.temperature),
    thinks,
    chosen: { maxTokens, temperature },
  };
}

function thinksFirst(profile: ModelProfile, quirks: Quirk[]): boolean {
  // Only reasoning models refuse `max_tokens`, the older name for the cap.
  return quirks.includes("thinks") || quirks.includes("max_tokens") || saysItThinks(profile);
}

function saysItThinks({ capabilities, parameters = {} }: ModelProfile): boolean {
  const { reasoning_effort: effort, reasoning, thinking } = parameters;
  if (effort !== undefined) return effort !== "none";
  return capabilities.includes("reasoning") || isRecord(reasoning) || isRecord(thinking);
}

/** Some fields of a request, and the parts of them that a model may turn down. */
interface Fields {
  fields: Record<string, unknown>;
  optional: (Quirk | false)[];
}

type Takes = (part: Quirk) => boolean;

const NOTHING: Fields = { fields: {}, optional: [] };

export function hasImages({ messages }: ChatRequest): boolean {
  return messages.some(
    ({ content }) => Array.isArray(content) && content.some(({ type }) => type === "image_url"),
  );
}

/** The request as this model takes it. */
function prepareChat(
  given: ChatRequest,
  tuning: Tuning,
  { profile }: Candidate,
  quirks: Quirk[],
): Prepared {
  const takes: Takes = (part) => !quirks.includes(part);
  // After thinking, a model is all but sure of its next token, whatever it doubted.
  const brief = takes("logprobs") && !thinksFirst(profile, quirks) ? given.withLogprobs : undefined;
  const mostAlternatives = takes("many_logprobs") ? Infinity : FEW_ALTERNATIVES;
  const alternatives = Math.min(brief?.alternatives ?? 0, mostAlternatives);
  const request = { ...given, ...brief };
  const { messages, tools } = request;
  const generation = generationFor(request, tuning, profile, quirks);
  const cap = capFields(generation, takes);
  const tight = profile.capabilities.includes("tight-schema") && request.tightReplySchema;
  const schema = schemaFields({ ...request, replySchema: tight || request.replySchema }, takes);
  const temperature = takes("temperature") ? generation.temperature : undefined;
  const mayReason = !tools || takes("reasoning_with_tools");
  const optional: Fields["optional"] = [
    ...cap.optional,
    ...schema.optional,
    temperature !== undefined && "temperature",
    tools !== undefined && mayReason && "reasoning_with_tools",
    hasImages(request) && "images",
    brief !== undefined && "logprobs",
    alternatives > FEW_ALTERNATIVES && "many_logprobs",
  ];
  return {
    url: routeUrl(profile.baseUrl, CHAT_ROUTE),
    body: defined({
      model: profile.model,
      messages,
      tools,
      ...cap.fields,
      temperature,
      ...schema.fields,
      ...(brief && { logprobs: true, top_logprobs: alternatives }),
      ...profile.parameters,
      ...(!mayReason && { reasoning_effort: "none" }),
    }),
    optional: optional.filter((part) => part !== false),
    replyTokens: generation.maxTokens,
    capIsChosen: generation.chosen.maxTokens !== undefined,
    thinks: generation.thinks,
    warnings: temperature === undefined ? ignored(profile.id, generation.chosen) : [],
  };
}

/** The cap on the reply. One that the model finds too large is left out, so its own cap holds. */
function capFields({ maxTokens, thinks, chosen }: Generation, takes: Takes): Fields {
  const name = (["max_tokens", "max_completion_tokens"] as const).find(takes);
  const size = thinks && chosen.maxTokens === undefined ? "thinking_room" : "token_cap";
  if (!name || !takes(size)) return NOTHING;
  return { fields: { [name]: maxTokens }, optional: [name, size] };
}

function schemaFields({ replySchema, tools }: ChatRequest, takes: Takes): Fields {
  if (!replySchema || !takes("response_format") || (tools && !takes("schema_with_tools"))) {
    return NOTHING;
  }
  const plain = withoutBounds(replySchema);
  const bounded = takes("schema_bounds") && JSON.stringify(plain) !== JSON.stringify(replySchema);
  const json_schema = { name: "reply", strict: true, schema: bounded ? replySchema : plain };
  return {
    fields: { response_format: { type: "json_schema", json_schema } },
    optional: [
      "response_format",
      bounded && "schema_bounds",
      tools !== undefined && "schema_with_tools",
    ],
  };
}

function ignored(model: string, { temperature }: Tuning): Warning[] {
  if (temperature === undefined) return [];
  const message = `"${model}" does not take a temperature of ${temperature}, and judged at its own.`;
  return [{ code: "temperature_ignored", message }];
}

const BOUND = /^((exclusiveM|m)(in|ax)imum|multipleOf|m(in|ax)(Length|Items)|pattern)$/;

const isNumberList = (value: unknown): boolean =>
  Array.isArray(value) && value.some((item) => typeof item === "number");

/** A JSON schema without the keywords that some providers refuse. Replies are checked anyway. */
function withoutBounds(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutBounds);
  if (!isRecord(schema)) return schema;
  const kept = Object.entries(schema)
    .filter(([word, value]) => !BOUND.test(word) && !(word === "enum" && isNumberList(value)))
    // The names of properties are users' keys, and may be spelled like a keyword.
    .map(([word, value]) => [word, word === "properties" ? eachOf(value) : withoutBounds(value)]);
  return Object.fromEntries(kept);
}

function eachOf(properties: unknown): unknown {
  if (!isRecord(properties)) return properties;
  const entries = Object.entries(properties);
  return Object.fromEntries(entries.map(([name, schema]) => [name, withoutBounds(schema)]));
}
