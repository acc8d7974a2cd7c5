import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import { LIMITS } from "../../../core/limits.ts";
import { retry, retryAfterMs } from "../../../core/retry.ts";
import { readAtMost } from "../../../core/streams.ts";
import { isRecord } from "../../../core/values.ts";
import { defaultServerUrl, routeUrl } from "../../../models/endpoint.ts";
import type { SubjectFile } from "../../../subject/content.ts";
import { chatMessages, chatTool } from "../../../subject/conversation/chat-messages.ts";
import { readConversation } from "../../../subject/conversation/read.ts";
import type { Turn } from "../../../subject/conversation/turn.ts";
import { requireHttpAddress, usageError } from "../../errors.ts";
import type { PlacedTarget } from "../load.ts";
import type { Target } from "../schema.ts";

/** What a target is told of a case. It never sees the reference. */
interface Question {
  name: string;
  input: unknown;
  context: unknown;
  tools?: unknown[];
  files?: SubjectFile[];
}

export interface Reply {
  text: string;
  mediaType: string;
}

type Call = (question: Question, signal: AbortSignal) => Promise<Reply>;
export type Environment = Record<string, string | undefined>;

/** The message is stored with the run. `detail` may hold anything, so it is only shown. */
export class TargetFailure extends Error {
  readonly detail: string;

  constructor(message: string, detail = "") {
    super(message);
    this.detail = detail;
  }
}

const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const FIELDS = ["input", "context", "tools", "files", "name"];
export const DETAIL_LENGTH = 500;

export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** Values go into the template's strings, never its syntax. A lone placeholder keeps its type. */
export function fill(template: unknown, question: Question): unknown {
  if (Array.isArray(template)) return template.map((item) => fill(item, question));
  if (isRecord(template)) {
    return Object.fromEntries(
      Object.entries(template).map(([key, item]) => [key, fill(item, question)]),
    );
  }
  if (typeof template !== "string") return template;
  const valueFor = (field: string): unknown => {
    if (FIELDS.includes(field)) return question[field as keyof Question];
    throw usageError(`The target cannot send {{${field}}}.`, `Use ${FIELDS.join(", ")}.`);
  };
  const [whole, field = ""] = template.matchAll(PLACEHOLDER).next().value ?? [];
  if (whole === template) return valueFor(field);
  return template.replace(PLACEHOLDER, (_, name) => asText(valueFor(name)));
}

async function readOutput(stream: AsyncIterable<Uint8Array> | null): Promise<string> {
  const bytes = await readAtMost(stream, LIMITS.subjectBytes);
  if (bytes) return new TextDecoder().decode(bytes);
  throw new TargetFailure(
    `The target's output is over the limit of ${LIMITS.subjectBytes / 2 ** 20} MiB.`,
  );
}

const ERROR_TAIL = 2000;

/** A command line goes to the shell as it was written. No part of a case is ever put into it. */
export function commandCall({ command = [], folder, send = "{{input}}" }: PlacedTarget): Call {
  const [program = "", ...args] = [command].flat();
  return async (question, signal) => {
    // A process group of its own, so that whatever it starts ends with it.
    const child = spawn(program, args, {
      cwd: folder,
      shell: typeof command === "string",
      detached: true,
    });
    const kill = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        child.kill("SIGKILL");
      }
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const listener = addAbortListener(signal, kill);
    let errors = "";
    child.stderr.setEncoding("utf8").on("data", (text) => {
      errors = (errors + text).slice(-ERROR_TAIL);
    });
    // A command is free not to read its input.
    child.stdin.on("error", () => {}).end(asText(fill(send, question)));
    try {
      const [[code, ending], output] = await Promise.all([
        once(child, "close"),
        readOutput(child.stdout),
      ]);
      if (code === 0) return { text: output.replace(/\r?\n$/, ""), mediaType: "" };
      throw new TargetFailure(
        `The target ${ending ? `was ended by ${ending}` : `exited with code ${code}`}.`,
        errors,
      );
    } catch (error) {
      if (child.exitCode === null) kill();
      if (error instanceof TargetFailure) throw error;
      throw new TargetFailure("The target could not be started.", (error as Error).message);
    } finally {
      listener[Symbol.dispose]();
    }
  };
}

const BUSY = [429, 503];
const EVERY_FIELD = {
  input: "{{input}}",
  context: "{{context}}",
  tools: "{{tools}}",
  files: "{{files}}",
};

type Post = (body: unknown, signal: AbortSignal) => Promise<Reply>;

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
  requireHttpAddress("The target's url", url, "http://127.0.0.1:3000/chat");
  return url;
}

function poster(url: string, given: Target["headers"], environment: Environment): Post {
  const headers = new Headers({ "Content-Type": "application/json" });
  for (const [name, text] of Object.entries(given ?? {})) {
    const value = expand(text, environment);
    try {
      headers.set(name, value);
    } catch {
      // The error from Headers would quote the value, which is often a key.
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
    let response: Response | undefined;
    const attempt = async (): ReturnType<Post> => {
      response = undefined;
      const reply = await fetch(url, init);
      const text = await readOutput(reply.body);
      response = reply;
      if (reply.ok) return { text, mediaType: reply.headers.get("Content-Type") ?? "" };
      throw new TargetFailure(`The target answered ${reply.status}.`, text.slice(0, DETAIL_LENGTH));
    };
    return retry(attempt, {
      retries: 2,
      minTimeout: 500,
      signal,
      // Only a request that was turned away is sent again, since a request may have side effects.
      when: () => BUSY.includes(response?.status ?? 0),
      askedMs: () => response && retryAfterMs(response.headers),
    }).catch((error) => {
      if (error instanceof TargetFailure) throw error;
      throw new TargetFailure("The target could not be reached.", error.cause?.code);
    });
  };
}

export function endpointCall(target: Target, environment: Environment): Call {
  const { url = "", headers, send = EVERY_FIELD } = target;
  const post = poster(checkedUrl(expand(url, environment)), headers, environment);
  return (question, signal) => post(fill(send, question), signal);
}

/** The target's system prompt takes the place of any that the conversation came with. */
export function underSystem(system: string | undefined, turns: Turn[]): Turn[] {
  if (system === undefined) return turns;
  return [{ role: "system", content: system }, ...turns.filter(({ role }) => role !== "system")];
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
  return (question, signal) => {
    const asked = fill(send, question);
    const { turns = [{ role: "user", content: asText(asked) }], rest } =
      readConversation(asked) ?? {};
    const messages = chatMessages(underSystem(system, turns), question.files);
    const offered = question.tools ?? rest?.tools;
    const tools = Array.isArray(offered) && offered.length > 0 ? offered.map(chatTool) : undefined;
    return post({ tools, ...parameters, model, messages }, signal);
  };
}
