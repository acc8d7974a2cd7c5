import { Label } from "../api/common.ts";
import { AssayError } from "../core/errors.ts";
import { hashOf, sha256 } from "../core/hash.ts";
import { parseExact, requireFewValues } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { parseOrRefuse } from "../core/shapes.ts";
import { nestsDeeperThan } from "../core/values.ts";
import type { Context } from "../engine/context.ts";
import type { Idempotency } from "../engine/idempotency.ts";
import type { Http } from "./route.ts";

/** The levels of nesting that a request's own fields add around a subject. */
const ENVELOPE_DEPTH = 4;
const METADATA = "metadata.";

const tooDeep = (body: unknown): boolean =>
  nestsDeeperThan(body, LIMITS.jsonDepth + ENVELOPE_DEPTH);

/** Ignores Content-Type, since `curl -d` labels JSON as a form. An empty body counts as `{}`. */
export async function readJson(http: Http, { anyDepth = false } = {}): Promise<unknown> {
  const text = await http.req.text();
  requireFewValues(text);
  let body: unknown;
  try {
    body = text.trim() === "" ? {} : parseExact(text);
  } catch (error) {
    // The parser's own message can quote the subject.
    const place = /\(line \d+ column \d+\)/.exec(String(error))?.[0];
    throw new AssayError(400, {
      code: "invalid_json",
      message: `The body is not valid JSON${place ? ` ${place}` : ""}.`,
      hint: "Check its quotes, commas and braces.",
    });
  }
  if (anyDepth || !tooDeep(body)) return body;
  throw new AssayError(400, {
    code: "too_deep",
    message: `The body nests deeper than the limit of ${LIMITS.jsonDepth} levels.`,
    hint: "Flatten it, or send the deep part as text.",
  });
}

/** The query, with `metadata.KEY=` gathered under `metadata`. An empty value counts as absent. */
export function readQuery(http: Http): Record<string, unknown> {
  const entries = [...new URL(http.req.url).searchParams].filter(([, value]) => value !== "");
  const tags = entries.flatMap(([name, value]) =>
    name.startsWith(METADATA) ? [[name.slice(METADATA.length), value]] : [],
  );
  return {
    ...Object.fromEntries(entries.filter(([name]) => !name.startsWith(METADATA))),
    ...(tags.length > 0 && { metadata: Object.fromEntries(tags) }),
  };
}

/** Idempotency keys are scoped to the caller, so two teams that both send "1" never collide. */
export async function idempotencyOf(
  http: Http,
  { caller }: Context,
  body: unknown,
): Promise<Idempotency | undefined> {
  const header = http.req.header("Idempotency-Key");
  if (!header) return undefined;
  const key = parseOrRefuse(Label, header, "The Idempotency-Key");
  const hashing = tooDeep(body) ? sha256(await http.req.text()) : hashOf([http.req.path, body]);
  return { idempotencyKey: `${caller.id}:${key}`, requestHash: await hashing };
}
