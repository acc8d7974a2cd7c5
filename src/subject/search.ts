/** Past this length, `String.includes` can take the product of both lengths on repetitive text. */
const LONGEST_NATIVE_SEARCH = 200;

export function includesText(text: string, sought: string): boolean {
  return indexOfText(text, sought) >= 0;
}

/** `text.indexOf(sought)` in linear time (Knuth-Morris-Pratt), for when a subject supplies both. */
export function indexOfText(text: string, sought: string): number {
  if (sought.length <= LONGEST_NATIVE_SEARCH) return text.indexOf(sought);
  const start = text.indexOf(sought.slice(0, LONGEST_NATIVE_SEARCH));
  if (start < 0) return -1;
  const fallback = new Uint32Array(sought.length + 1);
  const extend = (matched: number, code: number): number => {
    let length = matched;
    while (length > 0 && sought.charCodeAt(length) !== code) length = fallback[length] as number;
    return sought.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let i = 1; i < sought.length; i++) {
    fallback[i + 1] = extend(fallback[i] as number, sought.charCodeAt(i));
  }
  for (let i = start, matched = 0; i < text.length; i++) {
    matched = extend(matched, text.charCodeAt(i));
    if (matched === sought.length) return i + 1 - matched;
  }
  return -1;
}
