import type { SinkKindName } from "../../api/sinks.ts";
import type { SinkKind } from "./contract.ts";
import { langfuse } from "./langfuse.ts";
import { langsmith } from "./langsmith.ts";
import { webhook } from "./webhook.ts";

export const SINK_KINDS: Record<SinkKindName, SinkKind> = { webhook, langfuse, langsmith };
