import { hashOf } from "../core/hash.ts";
import type { Rubric } from "./schema.ts";

/** Equal for two rubrics that say the same, whatever they are called and wherever they are kept. */
export async function contentHash({ key: _key, name: _name, ...content }: Rubric): Promise<string> {
  return (await hashOf(content)).slice(0, 16);
}
