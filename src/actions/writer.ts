// A chat model that writes for Assay, and judges nothing.
import type { Evaluation } from "../api/evaluations.ts";
import { JudgeFailure } from "../core/errors.ts";
import type { Context } from "../engine/context.ts";
import { Fields, parseObject } from "../evaluators/reply/json.ts";
import type { ChatRequest } from "../models/calls.ts";
import { openModelClient } from "../models/client.ts";
import { route } from "../models/router.ts";
import type { Candidate } from "../models/routing.ts";
import { modelProfiles } from "../store/models.ts";

/** A caller waits for the calls, and Node's fetch gives up on a reply after five minutes. */
export const WRITING_MS = 280_000;

/** The named chat model, or else the one that an evaluation gets by default. */
export async function chatModels(ctx: Context, model?: string): Promise<Candidate[]> {
  const catalog = { profiles: await modelProfiles(ctx), secrets: ctx.secrets };
  return route({ ...catalog, need: "chat", settings: { model }, judgeModels: [] }).chat;
}

export interface Writer {
  /** The reply's JSON object, empty if it has none. A `JudgeFailure` says why there is no reply. */
  ask(request: ChatRequest): Promise<Fields>;
  spent(): { model: string | null; usage: Evaluation["usage"] };
}

/** Its calls keep to the model's limits. They are not stored, since they show subjects. */
export function openWriter({ secrets, limiters }: Context, chat: Candidate[]): Writer {
  const client = openModelClient({
    routing: { chat, decision: [], panel: [] },
    secrets,
    limiters,
    settings: { timeoutMs: WRITING_MS },
    endsAt: Date.now() + WRITING_MS,
  });
  return {
    async ask(request) {
      let reply = await client.services.chat(request);
      // A model that has been seen to reason gets room for it from then on.
      if (reply.truncated && reply.reasoned) reply = await client.services.chat(request);
      if (reply.truncated)
        throw new JudgeFailure("reply_truncated", "The model's reply was cut off.");
      const text = reply.text.split("</think>").at(-1) ?? "";
      const start = text.indexOf("{");
      return start < 0 ? new Fields() : parseObject(text, start).object;
    },
    spent() {
      const { model, usage } = client.report();
      const { calls, inputTokens, outputTokens, cost } = usage;
      return { model, usage: { calls, inputTokens, outputTokens, cost } };
    },
  };
}
