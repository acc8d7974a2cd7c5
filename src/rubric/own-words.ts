// A model's words about users' text, on their way into a prompt or a rubric that is kept for good.
import { LIMITS } from "../core/limits.ts";

/** So many words in a row are a quotation. */
const COPIED_WORDS = 8;
/** An e-mail address, a link, or a number long enough to be somebody's. */
const PARTICULAR = /\S@\S|:\/\/|\d(?:[ -]?\d){4}/;

/** Scripts that put no spaces between words count by the character. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}]+/gu;

const wordsIn = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

function runsIn(text: string): string[] {
  const words = wordsIn(text);
  return words.slice(COPIED_WORDS - 1).map((_, at) => words.slice(at, at + COPIED_WORDS).join(" "));
}

/**
 * Gives a model's line if it may be kept: it is short, and copies nothing from the `sources`, which
 * can be erased. Braces are parted, so that no line opens a tag in a Mustache template.
 */
export function ownWordsFilter(
  sources: readonly string[],
): (line: unknown, longest: number) => string | undefined {
  const texts = sources.map((source) => ` ${wordsIn(source).join(" ")} `);
  const isCopied = (run: string): boolean => texts.some((text) => text.includes(` ${run} `));
  return (line, longest) => {
    if (typeof line !== "string") return undefined;
    const plain = line
      .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
      .replace(/\{(?=\{)/g, "{ ")
      .trim();
    if (plain === "" || plain.length > longest || PARTICULAR.test(plain)) return undefined;
    return runsIn(plain).some(isCopied) ? undefined : plain;
  };
}

export function usableGuidelines(lines: readonly unknown[], sources: readonly string[]): string[] {
  const ownWords = ownWordsFilter(sources);
  const usable = lines.flatMap((line) => ownWords(line, LIMITS.guidelineLength) ?? []);
  return [...new Set(usable)].slice(0, LIMITS.guidelines);
}
