import { RE2JS, RE2JSException } from "re2js";
import { LIMITS } from "../core/limits.ts";

/** A `matches` pattern on a linear-time engine, or the reason that it cannot be one. */
export function compilePattern(source: unknown): RE2JS | { problem: string } {
  if (typeof source !== "string") return { problem: "The pattern must be text." };
  if (source.length > LIMITS.patternLength) {
    return { problem: `The pattern is over ${LIMITS.patternLength} characters. Split the rule.` };
  }
  try {
    const pattern = RE2JS.compile(RE2JS.translateRegExp(source));
    if (pattern.programSize() <= LIMITS.patternSteps) return pattern;
    return { problem: "The pattern repeats too much. Lower its counts, or use lengthBetween." };
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const syntax = "Patterns are RE2, which has no backreferences or lookaround.";
    return { problem: `The pattern cannot be read (${error.message}). ${syntax}` };
  }
}
