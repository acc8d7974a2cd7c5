import { AssayError } from "../core/errors.ts";
import { defined, numberFrom } from "../core/values.ts";
import { defaultServerUrl, readSecret, type Secrets } from "./endpoint.ts";
import { ModelProfile, plainProfile } from "./profile.ts";
import { WORKERS_AI_MODEL, workersAiFetch, workersAiProfile } from "./workers-ai.ts";

// The models that need no profile: those of the server in OPENAI_BASE_URL, or else of Workers AI.

/** The variables that set, for ASSAY_MODEL, what these fields set in a profile. */
const VARIABLES = {
  contextTokens: "ASSAY_MODEL_CONTEXT_TOKENS",
  maxConcurrency: "ASSAY_MODEL_CONCURRENCY",
  maxTokens: "ASSAY_MODEL_MAX_TOKENS",
  timeoutMs: "ASSAY_MODEL_TIMEOUT_MS",
} as const;
type Field = keyof typeof VARIABLES;

export const WHERE_TO_SET =
  "Set variables in the server's environment or .dev.vars (deployed: `wrangler secret put NAME`), then restart it. Or add a profile with `assay models add`.";

export function notConfigured(message: string, hint: string): AssayError {
  return new AssayError(400, { code: "model_not_configured", message, hint });
}

/** Workers AI is the default only with no server set, so no other provider judges unasked. */
export function defaultModelName(secrets: Secrets): string | undefined {
  const onWorkersAi = !defaultServerUrl(secrets) && workersAiFetch(secrets);
  return readSecret(secrets, "ASSAY_MODEL") ?? (onWorkersAi ? WORKERS_AI_MODEL : undefined);
}

/** Whether the default model is chosen ahead of the profiles. */
export function goesFirst(secrets: Secrets): boolean {
  return isOn(secrets.ASSAY_MODEL_FIRST);
}

function isOn(variable: unknown): boolean {
  return /^(true|1)$/i.test(String(variable).trim());
}

/** Undefined when there is no server to ask for the model. */
export function defaultServerProfile(model: string, secrets: Secrets): ModelProfile | undefined {
  // llama.cpp answers to any name, so its verdicts would be stored as another model's.
  if (readSecret(secrets, "ASSAY_MODEL_ONLY") === "true" && model !== defaultModelName(secrets))
    return undefined;
  const baseUrl = defaultServerUrl(secrets);
  const stated = model === defaultModelName(secrets) ? statedFields(secrets) : {};
  if (baseUrl === undefined) {
    const onWorkersAi = /^@(cf|hf)\//.test(model) && workersAiFetch(secrets);
    return onWorkersAi ? { ...workersAiProfile(model), ...stated } : undefined;
  }
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw notConfigured(
      "OPENAI_BASE_URL is not a URL. It looks like http://127.0.0.1:11434/v1.",
      WHERE_TO_SET,
    );
  }
  return { ...plainProfile(model, baseUrl), ...stated };
}

function statedFields(secrets: Secrets): Pick<ModelProfile, Field> {
  const fields = (Object.keys(VARIABLES) as Field[]).map((field): [string, unknown] => {
    const given = secrets[VARIABLES[field]] ?? "";
    if (given === "") return [field, undefined];
    const { data, error } = ModelProfile.shape[field].safeParse(numberFrom(given) ?? given);
    if (!error) return [field, data];
    const message = `${VARIABLES[field]} is not valid. ${error.issues[0]?.message}.`;
    throw notConfigured(message, "Set it to a whole number, and restart the server.");
  });
  if (isOn(secrets.ASSAY_MODEL_TIGHT_SCHEMA)) {
    fields.push(["capabilities", ["judge", "tight-schema"]]);
  }
  return defined(Object.fromEntries(fields));
}
