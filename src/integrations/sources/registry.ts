import type { SourceKindName } from "../../api/sources.ts";
import type { SourceKind } from "./contract.ts";
import { elevenlabs } from "./elevenlabs.ts";
import { generic } from "./generic.ts";
import { langsmith } from "./langsmith.ts";
import { openai } from "./openai.ts";
import { otlp } from "./otlp.ts";
import { retell } from "./retell.ts";
import { standard } from "./standard.ts";
import { vapi } from "./vapi.ts";

export const SOURCE_KINDS: Record<SourceKindName, SourceKind> = {
  standard,
  svix: standard,
  openai,
  langsmith,
  elevenlabs,
  retell,
  vapi,
  generic,
  otlp,
};
