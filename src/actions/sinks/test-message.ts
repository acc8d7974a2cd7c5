import type { SinkTrial } from "../../api/sinks.ts";
import { AssayError } from "../../core/errors.ts";
import { randomHex } from "../../core/hash.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { OutboundError } from "../../integrations/outbound.ts";
import { FORWARDERS } from "../../integrations/sinks.ts";
import { testNote } from "../../integrations/slack/notes.ts";
import { postToSlack } from "../../integrations/slack/post.ts";
import { recordAttempts, releaseDeliveries, requireSink, type SinkRow } from "../../store/sinks.ts";
import { openSecrets } from "../integration-settings.ts";
import { linksOf } from "./link-base.ts";
import { secretFieldOf } from "./sinks.ts";

/** Sends it within the request, once, and even if the sink is disabled. */
export async function sendTestMessage(ctx: Context, name: string): Promise<SinkTrial> {
  const sink = await requireSink(ctx, name);
  if (sink.targetKey !== null) {
    throw new AssayError(409, {
      code: "sink_takes_scores",
      message: `A ${sink.kind} sink takes only scores, so it has no test message.`,
      hint: `Judge a subject with metadata.${sink.targetKey}, and see \`assay sinks deliveries ${name}\`.`,
    });
  }
  if (sink.secrets === null) {
    const option = `--${secretFieldOf(sink.kind)}`;
    throw new AssayError(409, {
      code: "secret_missing",
      message: "This sink lost its secret in an import.",
      hint: `Give it again in its settings, or with \`assay sinks update ${name} ${option} …\`.`,
    });
  }
  try {
    await send(ctx, sink);
  } catch (fault) {
    if (!(fault instanceof OutboundError)) throw fault;
    await recordAttempts(ctx, sink.id, [], { lastError: { message: fault.message, at: now() } });
    return { delivered: false, error: fault.message };
  }
  await recordAttempts(ctx, sink.id, [], { lastDeliveredAt: now() });
  await releaseDeliveries(ctx, sink.id);
  return { delivered: true, error: null };
}

async function send(ctx: Context, sink: SinkRow): Promise<void> {
  const { name, kind, config } = sink;
  const secrets = await openSecrets(ctx, sink);
  if (kind === "slack") return postToSlack(secrets, [testNote(name, await linksOf(ctx, sink))]);
  const message = { id: `msg_${randomHex(16)}`, timestamp: now(), data: { sink: name } };
  const options = { ...config, ...secrets };
  for (const request of FORWARDERS[kind].requests({ type: "sink.test", ...message }, options)) {
    await request();
  }
}
