import { hasTooManyValues, structureOf } from "../../../core/json.ts";
import { isRecord } from "../../../core/values.ts";
import type { Attributes, Span } from "../span.ts";

/** What a span says, whichever convention it was written in. */
export interface Reading {
  kind?: string;
  /** Messages in any format that the conversation reader knows, or plain data. */
  input?: unknown;
  output?: unknown;
  /** Set in place of `input` when a limit cut the messages: what is left of them. */
  cutInput?: unknown[];
  isOutputCut?: boolean;
  /** The tools on offer. */
  tools?: unknown[];
  /** On a tool's span. */
  toolName?: string;
  callId?: string;
  documents?: unknown[];
  /** Where the convention marks a failure in its own way, and not by the span's status. */
  error?: string;
  /** Only its strings, numbers and booleans are kept. */
  metadata?: Record<string, unknown>;
}

export interface Convention {
  /** The attributes that belong to it. */
  keys: RegExp;
  read(span: Span): Reading;
}

/** The list or object that an attribute holds as JSON, with every digit of a long id. */
export function parsed(value: unknown): unknown {
  return typeof value === "string" && hasTooManyValues(value)
    ? value
    : structureOf(value ?? undefined);
}

/** Undefined for an empty list, so that another convention on the same span may fill the field. */
export function listed(value: unknown): unknown[] | undefined {
  const items = [parsed(value) ?? []].flat().map(parsed);
  return items.length > 0 ? items : undefined;
}

/** A limit on an attribute's length leaves the start of some JSON, which no longer parses. */
export function isBrokenJson(value: unknown): boolean {
  return typeof value === "string" && /^(\[\s*)?\{\s*"/.test(value) && parsed(value) === value;
}

/** Reads messages from one attribute. A cut list is marked, so its remains are never judged. */
export function wholeInput(value: unknown): Reading {
  return isBrokenJson(value) ? { cutInput: [] } : { input: parsed(value) };
}

/** Undoes the flattening of a list into keys such as `prefix.0.rest`. */
export function flattenedList(attributes: Attributes, prefix: string): Attributes[] {
  const items = new Map<number, [string, unknown][]>();
  for (const [key, value] of Object.entries(attributes)) {
    const match = key.startsWith(prefix) ? /^\.(\d+)\.(.+)/.exec(key.slice(prefix.length)) : null;
    if (!match) continue;
    const fields = items.get(Number(match[1])) ?? [];
    fields.push([match[2] ?? "", value]);
    items.set(Number(match[1]), fields);
  }
  return [...items].sort(([a], [b]) => a - b).map(([, fields]) => Object.fromEntries(fields));
}

/** The words of retrieved documents, as the frameworks write them. */
export function documentsIn(value: unknown): unknown[] | undefined {
  const found = parsed(value);
  const holder = Object(found);
  return listed(holder.documents ?? found)?.map((document) => {
    const { pageContent, page_content, content, text } = Object(
      Object(document).kwargs ?? document,
    );
    return pageContent ?? page_content ?? content ?? text ?? document;
  });
}

/** The attributes under a prefix, by the rest of their names. */
export function under(attributes: Attributes, prefix: string): Attributes {
  return Object.fromEntries(
    Object.entries(attributes).flatMap(([key, value]) =>
      key.startsWith(`${prefix}.`) ? [[key.slice(prefix.length + 1), value]] : [],
    ),
  );
}

/** A decorator records a function's arguments as `args` and `kwargs`. */
export function argumentsOfCall(input: unknown): unknown {
  if (!isRecord(input) || !Array.isArray(input.args) || Object.keys(input).length > 2) return input;
  const { args, kwargs } = input;
  if (!isRecord(kwargs)) return input;
  if (args.length === 0) return kwargs;
  return args.length === 1 && Object.keys(kwargs).length === 0 ? args[0] : input;
}

/** Decodes a value that is always written as JSON, so that even a string has quotes. */
export function decoded(written: unknown): unknown {
  const list = typeof written === "string" ? parsed(`[${written}]`) : undefined;
  return (Array.isArray(list) && list.length === 1 ? list[0] : written) ?? undefined;
}
