import { type Sink, type SinkConfig, SinkOptions, type SinkRequest } from "../../api/sinks.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import { SINK_KINDS } from "../../integrations/sinks/registry.ts";
import { countDeliveries } from "../../store/sinks.ts";
import { requireSource } from "../../store/sources.ts";
import type { SinkRow } from "../../store/tables/traffic.ts";
import type { Context } from "../context.ts";
import { findRubric } from "../refs.ts";
import { optionProblems, rotationEnd } from "./configuration.ts";

export function secretProblems({ kind, secret }: Pick<SinkRequest, "kind" | "secret">): Problem[] {
  const message = SINK_KINDS[kind].checkSecret?.(secret);
  return message ? [{ path: "secret", message }] : [];
}

/** What is stored of a request, its secret aside. Rubrics become keys, which triggers compare. */
export async function sinkConfig(ctx: Context, request: SinkRequest): Promise<SinkConfig> {
  const { name: _name, kind, secret: _secret, enabled: _enabled, ...config } = request;
  const problems = [
    ...secretProblems(request),
    ...optionProblems(request, Object.keys(SinkOptions.shape), SINK_KINDS[kind]),
  ];
  if (problems.length > 0) throw invalid("invalid_request", "The sink", problems);
  await Promise.all((config.sources ?? []).map((name) => requireSource(ctx, name)));
  if (!config.rubrics) return config;
  const named = await Promise.all(config.rubrics.map((ref) => findRubric(ctx, ref)));
  return { ...config, rubrics: named.map(({ rubric }) => rubric.key) };
}

export async function sinkView(ctx: Context, sink: SinkRow): Promise<Sink> {
  const { id, name, kind, enabled, config, lastDeliveredAt, lastError, createdAt, updatedAt } =
    sink;
  return {
    ...{ id, name, kind, enabled },
    ...config,
    previousSecretUntil: rotationEnd(sink),
    counts: await countDeliveries(ctx, id),
    ...{ lastDeliveredAt, lastError, createdAt, updatedAt },
  };
}
