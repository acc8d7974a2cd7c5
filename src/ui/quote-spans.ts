import { indexOfText } from "../subject/search.ts";

export interface Span {
  /** The quote's place in the list that was given. */
  quote: number;
  start: number;
  end: number;
}

const WHITE_SPACE = /[\s\u0085]+/g;
const squeeze = (text: string): string => text.replace(WHITE_SPACE, "");
/** Normalising is quadratic in a run of accents. */
const MANY_ACCENTS = /\p{M}{30}/u;

/** The quote as it may stand in the text: with its accents either way, or inside a JSON string. */
function spellings(quote: string): string[] {
  const accented = MANY_ACCENTS.test(quote) ? [] : [quote.normalize("NFC"), quote.normalize("NFD")];
  return [...new Set([quote, ...accented, JSON.stringify(quote).slice(1, -1)].map(squeeze))];
}

/** Where each character of the squeezed text stood. */
function placesIn(text: string): Uint32Array {
  const places = new Uint32Array(text.length);
  let length = 0;
  for (const { 0: run, index } of text.matchAll(/[^\s\u0085]+/g)) {
    for (let offset = 0; offset < run.length; offset++) places[length++] = index + offset;
  }
  return places;
}

/** Where each quote first stands in the text, white space aside, as when it was verified. */
export function findQuotes(text: string, quotes: readonly string[]): Span[] {
  if (quotes.length === 0) return [];
  const squeezed = squeeze(text);
  let places: Uint32Array | undefined;
  return quotes.flatMap((words, quote) => {
    for (const sought of spellings(words)) {
      const at = sought === "" ? -1 : indexOfText(squeezed, sought);
      if (at < 0) continue;
      places ??= placesIn(text);
      const last = places[at + sought.length - 1] as number;
      return { quote, start: places[at] as number, end: last + 1 };
    }
    return [];
  });
}
