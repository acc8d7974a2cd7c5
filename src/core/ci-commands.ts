// CI runners obey commands in their logs: GitHub a line that starts with `::` and `##[` anywhere,
// Azure `##vso[` and TeamCity `##teamcity[`. A runner that compares by locale ignores zero-width
// characters, so the patterns below ignore them too. A plain space is what breaks a marker.

const INVISIBLE = String.raw`\p{Cf}\p{M}\p{Default_Ignorable_Code_Point}\p{Noncharacter_Code_Point}\0-\x08\x0e-\x1f\x7f-\x9f`;
const LEADING_COLONS = new RegExp(
  String.raw`^([${INVISIBLE}\p{Zs}\t\v\f]*:)(?=[${INVISIBLE}]*:)`,
  "gmu",
);
const HASHES = new RegExp(`(#[${INVISIBLE}]*#)(?=[${INVISIBLE}a-z]{0,200}\\[)`, "giu");

/** Text that a CI runner will show, and not obey. */
export function withoutCiCommands(text: string): string {
  return text.replace(LEADING_COLONS, "$1 ").replace(HASHES, "$1 ");
}

/** As `withoutCiCommands`, but keeps the JSON's value. No line of JSON starts with a colon. */
export function jsonWithoutCiCommands(json: string): string {
  return json.replace(HASHES, (hashes) => `${hashes.slice(0, -1)}\\u0023`);
}
