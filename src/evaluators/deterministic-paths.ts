import { isRecord } from "../core/values.ts";
import type { Content } from "../subject/content.ts";

/** The value that the text spells in JSON, or undefined. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function child(parent: unknown, segment: string): unknown {
  if (Array.isArray(parent)) return /^-?\d+$/.test(segment) ? parent.at(+segment) : undefined;
  return isRecord(parent) && Object.hasOwn(parent, segment) ? parent[segment] : undefined;
}

/** Reads a rule's dotted paths out of one subject. An absent path gives undefined. */
export function pathReader({ text, data }: Content): (path: string) => unknown {
  const parsed = new Map<string, unknown>();
  const enter = (value: unknown): unknown => {
    if (typeof value !== "string") return value;
    if (!parsed.has(value)) parsed.set(value, parseJson(value));
    return parsed.get(value);
  };
  return (path) => {
    const segments = path.split(".");
    const meansText = segments[0] === "text" && child(enter(data), "text") === undefined;
    let found: unknown[] = [meansText ? { text } : data];
    let gathering = false;
    for (const segment of segments) {
      const parents = found.map(enter);
      if (segment === "*") {
        const lists = parents.filter(Array.isArray);
        gathering ||= lists.length > 0;
        found = lists.flat();
      } else {
        found = parents.map((parent) => child(parent, segment)).filter((x) => x !== undefined);
      }
    }
    return gathering ? found : found[0];
  };
}
