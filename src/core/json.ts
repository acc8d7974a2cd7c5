import { AssayError } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { nestsDeeperThan } from "./values.ts";

const LONG_INTEGER = /^-?\d{16,}$/;

function keepDigits(_name: string, value: unknown, parsed?: { source?: string }): unknown {
  const isRounded = typeof value === "number" && !Number.isSafeInteger(value);
  return isRounded && LONG_INTEGER.test(parsed?.source ?? "") ? parsed?.source : value;
}

/** `JSON.parse`, but an integer that a number cannot hold becomes a string of its digits. */
export function parseExact(text: string): unknown {
  // A reviver makes parsing several times slower.
  return JSON.parse(text, /(?<![\d.])\d{16}/.test(text) ? keepDigits : undefined);
}

/** As `parseExact`, but undefined for text that is not JSON. */
export function tryParseExact(text: string): unknown {
  try {
    return parseExact(text);
  } catch {
    return undefined;
  }
}

/** The list or object that a text holds as JSON. Anything else is given back as it is. */
export function structureOf(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  const structure = tryParseExact(value) ?? value;
  // JSON inside a text has passed no depth limit, and would overflow whatever walks it.
  return nestsDeeperThan(structure, LIMITS.jsonDepth) ? value : structure;
}

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [...'"\\,[{'].map((mark) => mark.charCodeAt(0));

/** Counts before parsing, since three bytes of JSON can take sixty bytes of memory. */
export function hasTooManyValues(json: string, most: number = LIMITS.jsonValues): boolean {
  if (json.length <= most) return false;
  let count = 0;
  let inText = false;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) inText = !inText;
    else if (inText) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA || code === BRACKET || code === BRACE) count++;
  }
  return count > most;
}

export function tooMany(limit: number, things: string): AssayError {
  return new AssayError(413, {
    code: "request_too_large",
    message: `The request holds more than the limit of ${limit} ${things}.`,
    hint: "Send less at a time.",
  });
}

export function requireFewValues(json: string): void {
  if (hasTooManyValues(json)) throw tooMany(LIMITS.jsonValues, "values");
}
