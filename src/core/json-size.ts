import { AssayError } from "./errors.ts";
import { LIMITS } from "./limits.ts";

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [...'"\\,[{'].map((mark) => mark.charCodeAt(0));

/** Counts before parsing, since three bytes of JSON can take sixty bytes of memory. */
export function hasTooManyValues(json: string): boolean {
  if (json.length <= LIMITS.jsonValues) return false;
  let count = 0;
  let inText = false;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) inText = !inText;
    else if (inText) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA || code === BRACKET || code === BRACE) count++;
  }
  return count > LIMITS.jsonValues;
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
