import type { SuiteDefinition } from "../../api/tests.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { sha256 } from "../../core/hash.ts";
import type { Settings } from "../../rubric/settings.ts";
import { unlessMissing } from "../errors.ts";
import type { LoadedSuite } from "./load.ts";

const SETTINGS_OF: Record<string, (name: string) => Settings> = {
  judge: (name) => ({ judge: name, agent: name }),
  frame: (systemPrompt) => ({ systemPrompt }),
  criterion: (criterionPrompt) => ({ criterionPrompt }),
};

/** The suite as the server takes it. A prompt file is stored under its hash, and changes no other. */
export async function definitionOf(
  client: AssayClient,
  { definition, prompts }: LoadedSuite,
): Promise<SuiteDefinition> {
  let { settings } = definition;
  for (const [kind, template] of Object.entries(prompts)) {
    const name = `file:${(await sha256(template)).slice(0, 16)}`;
    // Looked for first, since storing one takes an admin key and using one does not.
    if (!(await unlessMissing(client.request("GET", route`/v1/prompts/${kind}/${name}`)))) {
      await client.request("POST", "/v1/prompts", { body: { kind, name, template } });
    }
    settings = { ...settings, ...SETTINGS_OF[kind]?.(`${name}@1`) };
  }
  return { ...definition, settings };
}
