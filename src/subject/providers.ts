import { looseName } from "../core/values.ts";
import type { ContentProvider } from "./provider.ts";
import { agentRun } from "./providers/agent-run.ts";
import { anyRecord } from "./providers/any-record.ts";
import { testRun } from "./providers/test-run.ts";

const PROVIDERS: ContentProvider[] = [anyRecord, testRun, agentRun];

export function providerFor(type: string): ContentProvider {
  return PROVIDERS.find((provider) => looseName(provider.type) === looseName(type)) ?? anyRecord;
}
