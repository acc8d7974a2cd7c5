/** A D1 string holds 2 MB, and a character may take three bytes. */
const CHARACTERS_PER_STATEMENT = 600_000;

/** Rows as JSON arrays that each fit one parameter, since a statement takes at most 100. */
export function jsonArrays(rows: readonly unknown[]): string[] {
  const groups: string[][] = [];
  let room = 0;
  for (const row of rows) {
    const json = JSON.stringify(row);
    if (json.length > room) {
      groups.push([]);
      room = CHARACTERS_PER_STATEMENT;
    }
    groups.at(-1)?.push(json);
    room -= json.length;
  }
  return groups.map((group) => `[${group}]`);
}
