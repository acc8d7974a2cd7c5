import { looseName } from "../core/values.ts";
import type { ContentProvider } from "./provider.ts";
import { agentRun } from "./providers/agent-run.ts";
import { anyRecord } from "./providers/any-record.ts";
import { testRun } from "./providers/test-run.ts";

const PROVIDERS: ContentProvider[] = [anyRecord, testRun, agentRun];

export function providerFor(type: string): ContentProvider {
  return PROVIDERS.find((provider) => looseName(provider.type) === looseName(type)) ?? anyRecord;
}

/** Adds a custom provider. Call it as the Worker's entry module loads. */
export function registerProvider(provider: ContentProvider): void {
  if (PROVIDERS.some(({ type }) => looseName(type) === looseName(provider.type))) {
    throw new Error(`A content provider for "${provider.type}" is already registered.`);
  }
  PROVIDERS.push(provider);
}

export function listProviders(): readonly ContentProvider[] {
  return PROVIDERS;
}
