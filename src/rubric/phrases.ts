// A list of phrases as the pattern of a `matches` rule, and back, for people who write no patterns.

const ANY_CASE = "(?i)";
const SPACE = String.raw`\s+`;
/** Models write the curly one, and keyboards the straight one. */
const APOSTROPHE = "['’]";

/** A pattern that finds any of the phrases, in any letter case and however it is spaced. */
export function patternOf(phrases: string[]): string {
  const escaped = phrases.map((phrase) =>
    phrase
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replace(/['’]/g, APOSTROPHE)
      .replace(/ +/g, SPACE),
  );
  return ANY_CASE + escaped.join("|");
}

export function phrasesTyped(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

const PLAIN: Record<string, string> = { [SPACE]: " ", [APOSTROPHE]: "'", "|": "\n" };

/** The phrases that give exactly this pattern. Undefined for any other. */
export function phrasesIn(pattern: unknown): string[] | undefined {
  if (typeof pattern !== "string" || /\p{Cc}/u.test(pattern.replaceAll("\t", ""))) return undefined;
  const text = pattern
    .slice(ANY_CASE.length)
    .replace(/\\s\+|\['’\]|\\.|\|/g, (found) => PLAIN[found] ?? found.slice(1));
  const phrases = phrasesTyped(text);
  return phrases.length > 0 && patternOf(phrases) === pattern ? phrases : undefined;
}
