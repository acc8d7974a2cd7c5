import type { Content } from "./content.ts";
import { renderContent } from "./message.ts";
import { searcher } from "./search.ts";
import { sectionsOf } from "./sections.ts";

function squeeze(text: string): string {
  return (
    text
      .replace(/[\s\u0085]+/g, "")
      // Normalising is quadratic in a run of accents, so long runs are broken up (UAX #15).
      .replace(/\p{M}{30}/gu, "$&\u034f")
      .normalize("NFC")
  );
}

export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function shownText(content: Content): string {
  // A string inside a structured value is shown escaped, and may be quoted escaped or not.
  const nested = sectionsOf(content).flatMap(({ value }) =>
    typeof value === "string" ? [] : stringsIn(value),
  );
  // A squeezed quote has no line break, so it cannot match across two of these pieces.
  return [renderContent(content), ...nested].map(squeeze).join("\n");
}

/** Tells whether a quote is in what the judge was shown, white space aside. */
export function quoteChecker(content: Content): (quote: string) => boolean {
  let includes: ((sought: string) => boolean) | undefined;
  return (quote) => {
    const sought = squeeze(quote);
    includes ??= searcher(shownText(content));
    return sought !== "" && includes(sought);
  };
}
