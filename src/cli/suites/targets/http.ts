import { setTimeout as delay } from "node:timers/promises";
import { isRecord } from "../../../core/values.ts";
import { parseJson, pathReader } from "../../../evaluators/deterministic-paths.ts";
import { defaultServerUrl, routeUrl } from "../../../models/endpoint.ts";
import { usageError } from "../../errors.ts";
import type { Target } from "../schema.ts";
import { asText, type Call, type Environment, fill, readOutput, TargetFailure } from "./call.ts";

const BUSY = [429, 503];
const DETAIL_LENGTH = 500;

type Post = (body: unknown, signal: AbortSignal) => Promise<string>;

function expand(text: string, environment: Environment): string {
  return text.replace(/\$\{(\w+)\}/g, (_, name) => {
    const value = Object.hasOwn(environment, name) ? environment[name] : undefined;
    if (value !== undefined) return value;
    throw usageError(
      `The target needs ${name}, which is not set.`,
      "Set it in the environment, or in .dev.vars.",
    );
  });
}

function checkedUrl(url: string): string {
  if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) return url;
  throw usageError(
    "The target's url is not an HTTP address.",
    "Write it as http://127.0.0.1:3000/chat.",
  );
}

function poster(url: string, given: Target["headers"], environment: Environment): Post {
  const headers = new Headers({ "Content-Type": "application/json" });
  for (const [name, text] of Object.entries(given ?? {})) {
    const value = expand(text, environment);
    try {
      headers.set(name, value);
    } catch {
      // Its own message would quote the value, which is often a key.
      throw usageError(`The target's header "${name}" holds a character that no header can.`);
    }
  }
  return async (body, signal) => {
    const init = {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal,
      redirect: "manual",
    } as const;
    // Only a request that was turned away is sent again, since a target may act on one.
    const attempt = async (nth: number): Promise<[Response, string]> => {
      const response = await fetch(url, init);
      const text = await readOutput(response.body);
      if (!BUSY.includes(response.status) || nth === 3) return [response, text];
      await delay(Number(response.headers.get("Retry-After")) * 1000 || 500 * nth, undefined, {
        signal,
      });
      return attempt(nth + 1);
    };
    const [{ ok, status }, text] = await attempt(1).catch((error) => {
      if (error instanceof TargetFailure) throw error;
      throw new TargetFailure("The target could not be reached.", error.cause?.code);
    });
    if (ok) return text;
    throw new TargetFailure(`The target answered ${status}.`, text.slice(0, DETAIL_LENGTH));
  };
}

export function endpointCall(target: Target, environment: Environment): Call {
  const { url = "", headers, send = { input: "{{input}}", context: "{{context}}" } } = target;
  const post = poster(checkedUrl(expand(url, environment)), headers, environment);
  return async (question, signal) => {
    const text = await post(fill(send, question), signal);
    const reply = target.output === undefined ? parseJson(text) : undefined;
    if (!isRecord(reply) || !("output" in reply)) return text;
    return outputAt("output", text);
  };
}

/** OPENAI_API_KEY goes only to the server that it is for. Another gets its key from `headers`. */
export function chatCall(target: Target, environment: Environment): Call {
  const { model, system, parameters, send = "{{input}}" } = target;
  const url = target.url ? expand(target.url, environment) : defaultServerUrl(environment);
  if (!url) {
    throw usageError(
      "The target's model has no server.",
      "Set OPENAI_BASE_URL or OPENAI_API_KEY, or give the target a url.",
    );
  }
  const key = !target.url && environment.OPENAI_API_KEY;
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...target.headers };
  const post = poster(routeUrl(checkedUrl(url), "/chat/completions"), headers, environment);
  return async (question, signal) => {
    const asked = fill(send, question);
    const isTurns = Array.isArray(asked) && asked.every((turn) => isRecord(turn) && turn.role);
    const messages = [
      ...(system === undefined ? [] : [{ role: "system", content: system }]),
      ...(isTurns ? asked : [{ role: "user", content: asText(asked) }]),
    ];
    const text = await post({ ...parameters, model, messages }, signal);
    // A refusal or a tool call is what the model did, and is there to be judged.
    const said = ["content", "refusal", "tool_calls"].map((field) => `choices.0.message.${field}`);
    return outputAt(
      said.find((path) => pathReader({ data: text })(path) != null) ?? said[0] ?? "",
      text,
    );
  };
}

export function outputAt(path: string, reply: unknown): unknown {
  const output = pathReader({ data: reply })(path);
  if (output != null) return output;
  throw new TargetFailure(
    `The target's reply has nothing at ${path}.`,
    asText(reply).slice(0, DETAIL_LENGTH),
  );
}
