import { type Evaluation, Status } from "../../api/evaluations.ts";
import { filterQuery, type HistoryFilter } from "../../client/evaluations.ts";
import type { Page } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { Outcome } from "../../rubric/result.ts";
import { type Cli, Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { describeVerdict, paintedOutcome, rubricLabel } from "../judging/verdict.ts";
import { integer, keyValue, oneOf } from "../options.ts";
import { printJson } from "../terminal/output.ts";
import { decimal, minute, tableOf } from "../terminal/text.ts";

interface Options extends HistoryFilter {
  entity?: string;
  record?: string;
  limit: number;
  cursor?: string;
  calls?: boolean;
}

export default new Command("history")
  .description("List stored evaluations, newest first, or show one")
  .argument("[id]", "an evaluation to show in full")
  .option("--calls", "with an id: its raw model exchanges, as JSON")
  .option("-r, --rubric <ref>", "every version of it, unless one is named")
  .option("--entity <type>", "the subject's type")
  .option("--record <id>", "the subject's id")
  .option("--status <status>", ...oneOf(Status.options))
  .option("--outcome <outcome>", ...oneOf(Outcome.options))
  .option("--passed", "only those that passed")
  .option("--no-passed", "only those whose `passed` is false")
  .option("--evaluator <name>", "the evaluator that judged")
  .option("--model <name>", "the model that answered")
  .option("--batch <id>", "a batch's items, in input order")
  .option("--metadata <name=value>", "a tag (repeatable)", keyValue)
  .option("--from <time>", "from this date or time, such as 2026-03-01")
  .option("--to <time>", "before this date or time")
  .option("--limit <n>", "how many to list", integer(1), 20)
  .option("--cursor <cursor>", "go on from an earlier list")
  .handle(async (cli, id: string | undefined, { calls, ...options }: Options) => {
    if (id === undefined && calls) throw usageError("--calls needs an evaluation's id.");
    if (id === undefined) return list(cli, options);
    const { evaluations } = await cli.connect();
    if (calls) return printJson(await evaluations.calls(id));
    cli.print(await evaluations.get(id), describeVerdict);
  });

async function list(
  cli: Cli,
  { entity, record, limit, cursor, ...filter }: Options,
): Promise<void> {
  const query = filterQuery({ ...filter, subjectType: entity, subjectId: record });
  const all: Page<Evaluation> = { items: [], nextCursor: cursor ?? null };
  do {
    const size = Math.min(limit - all.items.length, LIMITS.pageSize);
    const page = await cli.request<Page<Evaluation>>("GET", "/v1/evaluations", {
      query: { ...query, limit: size, cursor: all.nextCursor },
    });
    all.items.push(...page.items);
    all.nextCursor = page.nextCursor;
  } while (all.nextCursor && all.items.length < limit);
  cli.print(all, () => describeHistory(all.items));
  if (all.nextCursor && !cli.json) cli.note(`There are more: add --cursor ${all.nextCursor}`);
}

function describeHistory(evaluations: Evaluation[]): string {
  if (evaluations.length === 0) return "No evaluations match.";
  return tableOf(evaluations, {
    Evaluation: (one) => one.id,
    "Time (UTC)": (one) => minute(one.createdAt),
    Rubric: (one) => rubricLabel(one.rubric),
    Subject: ({ subjectId: id, subjectDigest }) => (id === subjectDigest ? id.slice(0, 12) : id),
    Score: (one) => decimal(one.unjudged ? null : one.score),
    Outcome: paintedOutcome,
    "Judged by": (one) => one.model ?? one.evaluator.name,
  });
}
