import type { Interval } from "../stats/intervals.ts";

type Maybe = number | null | undefined;
export type Format = (value: Maybe) => string;

export const NONE = "–";

function formatter(options: Intl.NumberFormatOptions): Format {
  const format = new Intl.NumberFormat("en-US", { signDisplay: "negative", ...options });
  return (value) => (value == null ? NONE : format.format(value).replace("-", "−"));
}

const twoPlaces = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
export const count = formatter({});
export const decimal = formatter(twoPlaces);
export const signed = formatter({ ...twoPlaces, signDisplay: "exceptZero" });

const wholePercent = formatter({ style: "percent" });
/** Only exactly 0 reads as 0%, and only exactly 1 as 100%. */
export const percent: Format = (value) => {
  if (value && value > 0 && value < 0.005) return "<1%";
  return value && value >= 0.995 && value < 1 ? ">99%" : wholePercent(value);
};

const dollars = formatter({ style: "currency", currency: "USD" });
const cents = formatter({ style: "currency", currency: "USD", maximumSignificantDigits: 2 });
export const money: Format = (value) => {
  if (value == null) return "Unknown";
  return value > 0 && value < 0.1 ? cents(value) : dollars(value);
};

export function range(interval: Interval | null | undefined, format: Format = decimal): string {
  return interval ? `${format(interval.low)} to ${format(interval.high)}` : "no interval";
}

export function plural(n: number, noun: string, nouns = `${noun}s`): string {
  return `${count(n)} ${n === 1 ? noun : nouns}`;
}

const dayFormat = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  timeZone: "UTC",
});

export function day(time: string | number): string {
  return dayFormat.format(new Date(time));
}

/** "BelowThreshold" and "needs-attention" as words. */
export function words(name: string): string {
  const spaced = name.replace(/(?<=[a-z])(?=[A-Z])|[-_]/g, " ").toLowerCase();
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function clip(text: string, length = 60): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

/** A subject with no id of its own is known by its digest, and the start of that is enough. */
export function subjectName(subjectId: string): string {
  return /^[0-9a-f]{64}$/.test(subjectId) ? subjectId.slice(0, 10) : subjectId;
}

/** Untrusted JSON as text. An object must never reach JSX, where it could pose as markup. */
export function asText(value: unknown, indent = 2): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");
}

const EVER_FINER = [2, 3, 4, 5, 6].map((maximumFractionDigits) =>
  formatter({ ...twoPlaces, maximumFractionDigits }),
);

/** For a score and its threshold: as many places as it takes to show that the score falls short. */
export function decimalBeside(score: number | null, threshold: Maybe): Format {
  if (score === null || threshold == null || score >= threshold) return decimal;
  return EVER_FINER.find((format) => format(score) !== format(threshold)) ?? decimal;
}
