import { LRUCache } from "lru-cache";
import { RE2JS, RE2JSException } from "re2js";
import { LIMITS } from "../core/limits.ts";

function unreadable(cause: string): { problem: string } {
  const syntax = "Patterns are RE2, which has no backreferences or lookaround.";
  return { problem: `The pattern cannot be read (${cause}). ${syntax}` };
}

/** Escapes the text between `\Q` and `\E`, which `translateRegExp` would otherwise alter. */
function expandQuoted(source: string): string {
  return source.replace(/\\Q(.*?)(?:\\E|$)|\\./gs, (found, quoted?: string) =>
    quoted === undefined ? found : RE2JS.quote(quoted),
  );
}

/** An escape such as `\k` or `\Z`, which `translateRegExp` would read as the bare letter. */
function unknownEscape(source: string): string | undefined {
  return source.match(/\\./gs)?.find((found) => /^\\[eghijklmoqyCE-ORT-VX-Z89]$/.test(found));
}

/** A `matches` pattern on a linear-time engine, or the reason that it cannot be one. */
export function compilePattern(source: unknown): RE2JS | { problem: string } {
  if (typeof source !== "string") return { problem: "The pattern must be text." };
  if (source.length > LIMITS.patternLength) {
    return { problem: `The pattern is over ${LIMITS.patternLength} characters. Split the rule.` };
  }
  const expanded = expandQuoted(source);
  const unknown = unknownEscape(expanded);
  if (unknown) return unreadable(`unknown escape ${unknown}`);
  try {
    const pattern = RE2JS.compile(RE2JS.translateRegExp(expanded));
    if (pattern.programSize() <= LIMITS.patternSteps) return pattern;
    const advice = "Lower its counts, or use lengthBetween.";
    return {
      problem: `The pattern's repeats come to over ${LIMITS.patternSteps} steps. ${advice}`,
    };
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return unreadable(error.message);
  }
}

const compiled = new LRUCache<string, RE2JS>({
  max: LIMITS.criteria,
  maxSize: 20 * LIMITS.patternSteps,
  sizeCalculation: (pattern) => pattern.programSize(),
});
/** A pattern caches up to 8 MB of states as it runs. Past this size it leaves the cache. */
const MOST_STATE_BYTES = 32 * 1024;

/** Whether the pattern is found in the text, or undefined when it is no usable pattern. */
export function testPattern(source: unknown, text: string): boolean | undefined {
  if (typeof source !== "string") return undefined;
  const pattern = compiled.get(source) ?? compilePattern(source);
  if ("problem" in pattern) return undefined;
  const found = pattern.test(text);
  const { maxMem, memBudget } = pattern.re2().dfa;
  if (maxMem - memBudget <= MOST_STATE_BYTES) compiled.set(source, pattern);
  else compiled.delete(source);
  return found;
}
