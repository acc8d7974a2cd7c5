import { findDrift } from "../../actions/statistics/drift.ts";
import { lastDays } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { agentsJudged } from "../../store/history/agents.ts";
import { rubricsUsedSince } from "../../store/history/statistics/active-rubrics.ts";
import { enabledWebhooks, queueDriftEvent } from "../../store/sinks.ts";
import type { Chore } from "./chore.ts";

const PERIOD_DAYS = 7;
const MOST_AGENTS = 50;

async function anySinkListens(ctx: Context): Promise<boolean> {
  const webhooks = await enabledWebhooks(ctx);
  return webhooks.some(({ config }) => config.events?.includes("drift.found") ?? true);
}

/** Compares this week with the last for one rubric, as a whole and for each agent, and tells sinks. */
export const announceDrift: Chore = async (ctx, cursor) => {
  if (!(await anySinkListens(ctx))) return null;
  const { from } = lastDays(PERIOD_DAYS);
  const [rubric] = await rubricsUsedSince(ctx, from, { limit: 0, cursor });
  if (!rubric) return null;
  for (const agentId of [undefined, ...(await agentsJudged(ctx, rubric.id, from, MOST_AGENTS))]) {
    // Examples are left out, since they may quote subjects, which erasure would not find here.
    const { examples: _examples, ...report } = await findDrift(ctx, rubric.id, {
      agentId,
      days: PERIOD_DAYS,
    });
    if (!report.alert) continue;
    // The name is free again once its delivery is pruned, so a lasting drop is told weekly.
    const whole = `${rubric.key}@${report.rubric.major ?? "draft"}`;
    const name = agentId === undefined ? whole : `${whole}/${agentId}`;
    await queueDriftEvent(ctx, name, rubric.key, report);
  }
  return rubric.key;
};
