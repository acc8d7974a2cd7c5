// A CI runner takes orders from its log: GitHub from a line that starts with `::` and from `##[`
// anywhere, Azure from `##vso[` and TeamCity from `##teamcity[`. A comparison by locale passes over
// what has no width, so such characters hide nothing here, and a plain space parts the marker.

const UNSEEN = String.raw`\p{Cf}\p{M}\p{Default_Ignorable_Code_Point}\p{Noncharacter_Code_Point}\0-\x08\x0e-\x1f\x7f-\x9f`;
const LEADING_COLONS = new RegExp(String.raw`^([${UNSEEN}\p{Zs}\t\v\f]*:)(?=[${UNSEEN}]*:)`, "gmu");
const HASHES = new RegExp(`(#[${UNSEEN}]*#)(?=[${UNSEEN}a-z]{0,200}\\[)`, "giu");

/** Text that a CI runner will show, and not obey. */
export function withoutCiCommands(text: string): string {
  return text.replace(LEADING_COLONS, "$1 ").replace(HASHES, "$1 ");
}

/** The same for JSON, whose value is kept. None of its lines can start with a colon. */
export function jsonWithoutCiCommands(json: string): string {
  return json.replace(HASHES, (hashes) => `${hashes.slice(0, -1)}\\u0023`);
}
