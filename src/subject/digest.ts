import { hashOf } from "../core/hash.ts";
import type { Content } from "./content.ts";

/** What content is stored under and paired by. It ignores the order of keys. */
export function digestOf(content: Content): Promise<string> {
  return hashOf(content);
}
