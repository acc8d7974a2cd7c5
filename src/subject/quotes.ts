import type { Content } from "./content.ts";
import { renderContent } from "./message.ts";
import { includesText } from "./search.ts";
import { sectionsOf } from "./sections.ts";

function squeeze(text: string): string {
  return (
    text
      .replace(/[\s\u0085]+/g, "")
      // Normalising is quadratic in a run of accents. Unicode's stream-safe format breaks it up.
      .replace(/\p{M}{30}/gu, "$&\u034f")
      .normalize("NFC")
  );
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** Tells whether a quote is in what the judge was shown, white space aside. */
export function quoteChecker(content: Content): (quote: string) => boolean {
  // A string inside a structured value is shown escaped, and fairly quoted either way.
  const nested = sectionsOf(content).flatMap(({ value }) =>
    typeof value === "string" ? [] : stringsIn(value),
  );
  // No squeezed quote holds a line break, so none can match across two pieces.
  const shown = [renderContent(content), ...nested].map(squeeze).join("\n");
  return (quote) => {
    const sought = squeeze(quote);
    return sought !== "" && includesText(shown, sought);
  };
}
