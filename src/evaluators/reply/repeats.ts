import { Fields, type Value } from "./json.ts";
import { folded } from "./names.ts";
import { type Candidate, candidatesInSubject } from "./scan.ts";

/** Tells JSON that a judge merely repeated from what it was shown. */
export function repeatChecker(shown: string): (candidate: Candidate) => boolean {
  if (!/criteria/i.test(shown)) return () => false;
  const words = wordsOf(shown);
  // Only the criteria are compared, since an explanation of the judge's own does not make them its own.
  const planted = new Set(candidatesInSubject(shown).map(({ criteria }) => canonical(criteria)));
  return ({ source, criteria }) =>
    words.includes(wordsOf(source)) || planted.has(canonical(criteria));
}

/** Words and numbers alone, so that layout, quoting, escaping and a missing end do not matter. */
function wordsOf(text: string): string {
  const words = text
    .replace(/\\[nrt]/g, " ")
    .toLowerCase()
    .match(/\d+\.\d+|[\p{L}\p{N}]+/gu);
  return ` ${(words ?? []).join(" ")} `;
}

/** The same for fields in another order and numbers in another spelling. */
function canonical(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!(value instanceof Fields)) return folded(String(value));
  const fields = value.entries.map(([name, item]) => `${folded(name)}:${canonical(item)}`);
  return `{${fields.sort().join()}}`;
}
