import { hashOf } from "../core/hash.ts";
import type { Content } from "./content.ts";

/** The digest ignores the order of keys; the stored JSON keeps it, as the judge saw it. */
export async function packContent(content: Content): Promise<{ digest: string; json: string }> {
  return { digest: await hashOf(content), json: JSON.stringify(content) };
}
