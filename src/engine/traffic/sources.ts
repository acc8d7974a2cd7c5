import type { RefOrRubric } from "../../api/rubrics.ts";
import { KindOptions } from "../../api/source-options.ts";
import type { Source, SourceConfig, SourceRequest } from "../../api/sources.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import type { Reader } from "../../integrations/sources/events.ts";
import { SOURCE_KINDS } from "../../integrations/sources/registry.ts";
import { countFailures } from "../../store/source-failures.ts";
import type { SourceRow } from "../../store/tables/traffic.ts";
import type { Context } from "../context.ts";
import { planEvaluation } from "../plan.ts";
import { findRubric } from "../refs.ts";
import { keepVersion } from "../versions.ts";
import { openSecrets, optionProblems, rotationEnd } from "./configuration.ts";

const EVERY_OPTION = [...Object.keys(KindOptions.shape), "apiKey"];

function refuse(problems: Problem[]): never {
  throw invalid("invalid_request", "The source", problems);
}

export function secretProblems({
  kind,
  secret,
}: Pick<SourceRequest, "kind" | "secret">): Problem[] {
  const { verify, checkSecret } = SOURCE_KINDS[kind];
  const message =
    secret === undefined
      ? verify && "Give the secret that the platform signs or sends its deliveries with."
      : verify
        ? checkSecret?.(secret)
        : "Traces are sent with an Assay key, so this kind has no secret.";
  return message ? [{ path: "secret", message }] : [];
}

/** Checks that the rubric can be judged as the source says, and gives a ref that outlives a renaming. */
async function lastingRef(
  ctx: Context,
  request: SourceRequest,
  rubric: RefOrRubric,
): Promise<{ key: string; ref: string }> {
  const { version } = await planEvaluation(ctx, { ...request, rubric }, { routed: false });
  await keepVersion(ctx, version);
  const { key } = version.pin;
  const suffix = typeof rubric === "string" ? (await findRubric(ctx, rubric)).suffix : undefined;
  return { key, ref: suffix === undefined ? key : `${key}@${suffix}` };
}

/** What is stored of a request, its secrets aside. `checked` refs are taken as they are. */
export async function sourceConfig(
  ctx: Context,
  request: SourceRequest,
  checked?: string[],
): Promise<SourceConfig> {
  const { name: _name, kind, secret: _secret, apiKey: _apiKey, rubric, ...config } = request;
  const problems = [
    ...secretProblems(request),
    ...optionProblems(request, EVERY_OPTION, SOURCE_KINDS[kind]),
  ];
  if ((rubric === undefined) === (config.rubrics === undefined)) {
    problems.push({ path: "rubric", message: "Give either rubric, or several as rubrics." });
  }
  if (problems.length > 0) refuse(problems);
  if (checked) return { ...config, rubrics: checked };
  const chosen = config.rubrics ?? [rubric as RefOrRubric];
  const found = await Promise.all(chosen.map((one) => lastingRef(ctx, request, one)));
  if (new Set(found.map(({ key }) => key)).size < found.length) {
    refuse([{ path: "rubrics", message: "A rubric is listed twice." }]);
  }
  return { ...config, rubrics: found.map(({ ref }) => ref) };
}

export async function readerOf(ctx: Context, source: SourceRow): Promise<Reader> {
  const fetches = SOURCE_KINDS[source.kind].options.includes("apiKey");
  const apiKey = fetches ? (await openSecrets(ctx, source)).apiKey : undefined;
  return { ...source.config, kind: source.kind, apiKey };
}

export async function sourceView(ctx: Context, source: SourceRow): Promise<Source> {
  const { id, name, kind, config, createdAt, updatedAt } = source;
  const { counts, lastReceivedAt, lastError } = await ctx.traffic.inbox(id).summary();
  return {
    ...{ id, name, kind },
    path: kind === "otlp" ? "/v1/traces" : `/v1/hooks/${name}`,
    ...config,
    previousSecretUntil: rotationEnd(source),
    failedEvaluations: await countFailures(ctx, source),
    ...{ counts, lastReceivedAt, lastError, createdAt, updatedAt },
  };
}
