export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

/** Half-open: `from` is inside it and `to` is not. A missing end is unbounded. */
export interface Period {
  from?: string;
  to?: string;
}

export function addDays(time: string, days: number): string {
  return new Date(Date.parse(time) + days * DAY_MS).toISOString();
}

/** The UTC midnight at or before a time. */
export function dayStart(time: string): string {
  return new Date(Math.floor(Date.parse(time) / DAY_MS) * DAY_MS).toISOString();
}

/** The UTC midnight at or after a time. */
export function dayEnd(time: string): string {
  return new Date(Math.ceil(Date.parse(time) / DAY_MS) * DAY_MS).toISOString();
}

/** Whole UTC days, of which the last is today, or is `ago` days before it. */
export function lastDays(days: number, ago = 0): Required<Period> {
  const to = addDays(dayStart(new Date().toISOString()), 1 - ago);
  return { from: addDays(to, -days), to };
}
