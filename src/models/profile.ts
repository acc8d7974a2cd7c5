import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { Settings } from "../rubric/settings.ts";

// The fields of a profile that go into its requests. None may hold a key.

const HOLDS_KEY = "It cannot hold a key. Keep that in a secret, named by secretName.";
const CREDENTIAL = /auth|key|token|secret|cookie|password/i;
const OWN_HEADER = /^(host|connection|content-.*|transfer-encoding|upgrade|expect|assay-.*)$/i;
const OWN_PARAMETER = /^(model|messages|tools|response_format|stream|n)$/;
const MOST_EXTRA_CHARACTERS = 4000;

/** A record of extra headers or parameters. `fault` says why a name is not allowed. */
function extras<Value extends z.ZodType>(
  value: Value,
  fault: (name: string) => string | false,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value).superRefine((given, check) => {
    for (const name of Object.keys(given)) {
      const message = fault(name);
      if (message) check.addIssue({ code: "custom", path: [name], message });
    }
    if (JSON.stringify(given).length > MOST_EXTRA_CHARACTERS) {
      check.addIssue(`It is over the limit of ${MOST_EXTRA_CHARACTERS} characters.`);
    }
  });
}

const ExtraHeaders = extras(
  z.string().regex(/^[ -~]*$/, "A header holds one line of ASCII."),
  (name) =>
    (!/^[\w-]+$/.test(name) && "A header's name has only letters, digits and hyphens.") ||
    (CREDENTIAL.test(name) && HOLDS_KEY) ||
    (OWN_HEADER.test(name) && "Assay sets this itself."),
);

const ExtraParameters = extras(
  z.unknown(),
  (name) =>
    (/api_?key/i.test(name) && HOLDS_KEY) ||
    (name === "temperature" && "Use the profile's own field, temperature.") ||
    (/^max_(completion_)?tokens$/.test(name) && "Use the profile's own field, maxTokens.") ||
    (OWN_PARAMETER.test(name) && "Assay sets this itself."),
);

/** Profiles are shown to readers and stored with jobs, so a key must not ride along in the URL. */
function holdsNoKey(text: string): boolean {
  const url = URL.parse(text);
  const names = [...(url?.searchParams.keys() ?? [])];
  return !url?.username && !url?.password && !names.some((name) => CREDENTIAL.test(name));
}

const BaseUrl = z
  .url({ protocol: /^https?$/, error: "Give a URL such as http://127.0.0.1:11434/v1." })
  .max(2000)
  .refine(holdsNoKey, HOLDS_KEY);

const Share = z.number().min(0).max(1);
const Name = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "It cannot hold control characters.");

export const ModelProfile = strict({
  id: Name.regex(/[^.]/, "It cannot be dots alone.").describe(
    "The name that settings and evaluations use.",
  ),
  model: Name.describe("The provider's name for the model."),
  baseUrl: BaseUrl,
  protocol: z.enum(["chat", "systemOne", "openaiDecisions"]).default("chat"),
  secretName: z
    .string()
    .regex(
      /^ASSAY_SECRET_\w{1,100}$/,
      "Give the name of a Worker secret that starts with ASSAY_SECRET_, not the key itself.",
    )
    .optional(),
  headers: ExtraHeaders.optional().describe("Sent with every call, such as cf-aig-gateway-id."),
  parameters: ExtraParameters.optional().describe(
    "Added to every chat call: reasoning_effort, say.",
  ),
  capabilities: z
    .array(Name.toLowerCase())
    .max(20)
    .default(["judge"])
    .describe("judge, reasoning, vision, tight-schema."),
  tier: Name.optional(),
  structuredOutput: Share.default(0.5),
  reasoning: Share.default(0.5),
  inputPrice: z.number().nonnegative().optional().describe("For a million tokens."),
  outputPrice: z.number().nonnegative().optional().describe("For a million tokens."),
  cachedInputPrice: z
    .number()
    .nonnegative()
    .optional()
    .describe("For a million tokens read from the provider's cache. Default: inputPrice."),
  contextTokens: z.int().positive().optional(),
  maxTokens: Settings.shape.maxTokens,
  temperature: Settings.shape.temperature,
  timeoutMs: Settings.shape.timeoutMs,
  maxConcurrency: z.int().positive().optional(),
  requestsPerMinute: z.int().positive().optional(),
  dailySpendCap: z
    .number()
    .nonnegative()
    .optional()
    .describe("In the currency of the prices. A call that times out counts as nothing."),
})
  .refine(
    ({ dailySpendCap, inputPrice, outputPrice }) =>
      dailySpendCap === undefined || (inputPrice ?? outputPrice) !== undefined,
    {
      path: ["dailySpendCap"],
      error: "Spending is counted by inputPrice and outputPrice: set them.",
    },
  )
  .meta({ id: "ModelProfile" });
export type ModelProfile = z.infer<typeof ModelProfile>;

/** The profile of a chat model of which nothing is known but where it is served. */
export function plainProfile(model: string, baseUrl: string): ModelProfile {
  const usual = { capabilities: ["judge"], structuredOutput: 0.5, reasoning: 0.5 };
  return { id: model, model, baseUrl, protocol: "chat", ...usual };
}

export type ModelLimits = Pick<
  ModelProfile,
  "maxConcurrency" | "requestsPerMinute" | "dailySpendCap"
>;

export function limitsOf(profile: ModelProfile): ModelLimits {
  const { maxConcurrency, requestsPerMinute, dailySpendCap } = profile;
  return { maxConcurrency, requestsPerMinute, dailySpendCap };
}
