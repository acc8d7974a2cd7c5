import { Option } from "commander";
import pLimit from "p-limit";
import { sample } from "simple-statistics";
import { stringify } from "yaml";
import type { Evaluation } from "../../api/evaluations.ts";
import type { BatchItemInput } from "../../client/batches.ts";
import type { AssayClient } from "../../client/client.ts";
import { count } from "../../core/phrases.ts";
import { defined, pick } from "../../core/values.ts";
import { ITEM_COLUMNS, itemsIn } from "../../files/items.ts";
import { CASCADE_DEFAULTS } from "../../rubric/settings.ts";
import { whyUnjudged } from "../../rubric/unjudged.ts";
import { type CascadeCutoff, cascadeCutoff, fewestSamples } from "../../stats/cascade.ts";
import { seededRandom } from "../../stats/random.ts";
import { sentAgain } from "../../subject/content.ts";
import { runExperiment } from "../batches/follow.ts";
import type { Cli, Command } from "../command.ts";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { readTable } from "../files.ts";
import { type JudgeOptions, judgeChoice } from "../judging/options.ts";
import { dollars } from "../judging/verdict.ts";
import { choice, fraction } from "../options.ts";
import { describeEstimate } from "../reports/batches.ts";
import { getContent, READS_AT_ONCE } from "../suites/runs.ts";
import { fields, percent, sections, wrap } from "../terminal/text.ts";
import { type Savings, sampleOf, savingsAt } from "./cascade-trial.ts";

export interface CascadeOptions {
  rubric: string;
  cascade?: string;
  cascadeEvaluator?: "LLM" | "Decision";
  maxChanged?: number;
  file?: string;
  baseline?: JudgeOptions;
  subjects?: number;
  dryRun?: boolean;
}

const SUBJECTS = 200;
/** Judged first, so that a trial that cannot work is not paid for whole. */
const PILOT = 5;
const NEWEST_DRAWN_FROM = 5000;

export function withCascadeOptions(command: Command): Command {
  return command
    .optionsGroup("A cheaper judge, which needs no labels:")
    .addOption(
      new Option(
        "--cascade <model>",
        "find how sure this model must be for its answers to be kept",
      ).conflicts(["improve", "maxRecallLoss", "draft", "prompt", "model", "candidate", "teach"]),
    )
    .option("--cascade-evaluator <name>", "ask it as LLM or Decision", choice(["LLM", "Decision"]))
    .option("--max-changed <share>", "of verdicts (default: 0.05)", fraction)
    .option("--file <table>", "subjects to draw from, in place of those that the rubric has judged")
    .optionsGroup("Options:");
}

function drawn<T>(all: T[], most: number): T[] {
  return all.length > most ? sample(all, most, seededRandom("cascade")) : all;
}

/** One evaluation for each content among the rubric's newest, but for trials and self-checks. */
async function judgedBefore(
  client: AssayClient,
  rubric: string,
  most: number,
): Promise<BatchItemInput[]> {
  const ids = new Map<string, string>();
  for await (const { id, subjectDigest, erasedAt, purpose } of client.evaluations.list({
    rubric,
  })) {
    if (!subjectDigest || erasedAt || purpose === "Experiment" || purpose === "SelfCheck") continue;
    if (ids.set(subjectDigest, id).size === NEWEST_DRAWN_FROM) break;
  }
  return pLimit(READS_AT_ONCE).map(drawn([...ids.values()], most), async (id) =>
    sentAgain(await getContent(client, id)),
  );
}

/** They have no ids, or judging them would change what an id stands for. */
async function inFile(
  cli: Cli,
  file: string,
  rubric: string,
  most: number,
): Promise<BatchItemInput[]> {
  const { items } = itemsIn(
    await readTable(file, ITEM_COLUMNS, {}),
    { extraColumns: false, rubric },
    cli.note,
  );
  const given = items.flatMap(({ subject, criteria }) => (subject ? { subject, criteria } : []));
  // Equal rows would count as independent evidence.
  return drawn([...new Map(given.map((item) => [JSON.stringify(item), item])).values()], most);
}

interface Report extends CascadeCutoff, Partial<Savings> {
  model: string;
  /** The model whose verdicts were the standard. */
  usualJudge?: string;
  maxChanged: number;
  /** Subjects that the usual judge could not judge. They are in no figure. */
  unjudged: number;
  /** Subjects that the first model could not judge. They count as doubted. */
  skipped: number;
  /** The first few subjects are a batch of their own. */
  batchIds: string[];
  /** What to put in the rubric. */
  evaluator?: string;
  settings?: object;
}

function refuseHopeless(model: string, pilot: Evaluation[]): void {
  const judged = pilot.filter(({ status }) => status === "Submitted");
  if (judged.length === 0) return;
  if (judged.every(({ usage }) => usage.calls === 0)) {
    throw usageError("This rubric is judged with no model, so a cascade would save nothing.");
  }
  if (judged.every(({ cascade }) => cascade?.first.model === cascade?.judge.model)) {
    const isAskedAlike = judged.every(
      ({ evaluator: { name, settings } }) =>
        (settings.cascade?.evaluator ?? name) === name && !settings.samples && !settings.panel,
    );
    if (isAskedAlike) throw usageError(`${model} is the usual judge.`, "Name a cheaper model.");
  }
  if (judged.some(({ criteria }) => criteria.some(({ firstAnswer }) => firstAnswer))) return;
  const skipped = judged.flatMap(({ warnings }) => warnings).find(isSkip);
  throw usageError(
    `${model} gave no answer that could be kept, on the first ${count(judged.length, "subject")}.`,
    skipped?.message ??
      "A first model is not asked about each claim. As Decision, it is not asked for evidence, its server must give logprobs, and its profile must not have the capability reasoning.",
  );
}

const isSkip = ({ code }: { code: string }): boolean => code === "cascade_skipped";

export async function alignCascade(cli: Cli, options: CascadeOptions): Promise<ExitCode> {
  const {
    cascade: model = "",
    maxChanged = CASCADE_DEFAULTS.maxChanged,
    subjects = SUBJECTS,
  } = options;
  const fewest = fewestSamples(maxChanged);
  if (fewest === null)
    throw usageError("No sample can show that nothing changes.", "Give --max-changed above 0.");
  if (subjects < fewest) {
    throw usageError(
      `${count(subjects, "subject")} cannot show that at most ${percent(maxChanged)} of verdicts change.`,
      `Give --subjects ${fewest} or more, or a larger --max-changed.`,
    );
  }
  const client = await cli.connect();
  const version = await client.rubrics.get(options.rubric);
  const rubric = `${version.key}@${version.versionId}`;
  const items = options.file
    ? await inFile(cli, options.file, options.rubric, subjects)
    : await judgedBefore(client, version.id, subjects);
  const finish = (report: Report): ExitCode => {
    cli.print(report, describeCascade);
    return report.settings ? EXIT.passed : EXIT.failed;
  };
  if (items.length < fewest) {
    const none = {
      minConfidence: null,
      kept: 0,
      changed: 0,
      unjudged: 0,
      skipped: 0,
      batchIds: [],
    };
    return finish({ ...none, model, maxChanged, n: items.length, fewestSamples: fewest });
  }

  const { evaluator, settings } = judgeChoice(options.baseline ?? {});
  const asked = defined({ model, evaluator: options.cascadeEvaluator });
  // The cascade itself is run, with every subject audited, so that the trial is of what will be used.
  const cascade = { ...asked, minConfidence: 1, auditRate: 1 };
  const input = { rubric, items, evaluator, settings: { ...settings, cascade, reuse: false } };
  if (options.dryRun) {
    cli.print(await client.batches.estimate(input), describeEstimate);
    return EXIT.passed;
  }
  const judge = async (some: BatchItemInput[]): Promise<[string, Evaluation[]]> => {
    const { id } = await runExperiment(cli, { ...input, items: some });
    return [id, await Array.fromAsync(client.batches.results(id))];
  };
  const few = Math.min(PILOT, items.length - 1);
  const [pilotId, pilot] = await judge(items.slice(0, few));
  refuseHopeless(model, pilot);
  const [restId, rest] = await judge(items.slice(few));
  const all = [...pilot, ...rest];
  const verdicts = all.filter((one) => !whyUnjudged(one) && one.cascade?.changed !== undefined);
  const cutoff = cascadeCutoff({
    samples: verdicts.map((one) => sampleOf(version, one)),
    maxChanged,
  });
  const skipped = verdicts.filter(({ warnings }) => warnings.some(isSkip)).length;
  const trial = {
    model,
    usualJudge: verdicts[0]?.cascade?.judge.model ?? undefined,
    maxChanged,
    unjudged: all.length - verdicts.length,
    skipped,
    batchIds: [pilotId, restId],
  };
  const savings =
    cutoff.minConfidence === null ? undefined : savingsAt(verdicts, cutoff.minConfidence);
  if (!savings?.callsSaved)
    return finish({ ...trial, ...cutoff, minConfidence: null, kept: 0, changed: 0 });
  const { costNow, costWithCascade } = savings;
  if (costNow && costWithCascade !== null && costWithCascade >= costNow)
    return finish({ ...trial, ...cutoff, ...savings });
  const bound = maxChanged === CASCADE_DEFAULTS.maxChanged ? {} : { maxChanged };
  const adopted = {
    ...settings,
    cascade: { ...asked, minConfidence: cutoff.minConfidence, ...bound },
  };
  return finish({ ...trial, ...cutoff, ...savings, evaluator, settings: adopted });
}

function describeMoney({ n, costNow = null, costWithCascade = null }: Report): string {
  if (costNow === null || costWithCascade === null) return "unknown, as a model has no price";
  const [now, then] = [costNow, costWithCascade].map((cost) => dollars((1000 * cost) / n));
  const change =
    costWithCascade < costNow ? `${percent(1 - costWithCascade / costNow)} saved` : "nothing saved";
  return `${then} in place of ${now} for 1,000 subjects: ${change}`;
}

function describeCascade(report: Report): string {
  const { model, n, maxChanged, minConfidence, unjudged, skipped, batchIds } = report;
  const bound = `at most ${percent(maxChanged)} of verdicts change`;
  const lost = [
    unjudged > 0 &&
      `${count(unjudged, "more subject")} had no verdict of the usual judge that you can read.`,
    skipped > 0 && `${model} could not judge ${count(skipped, "subject")}.`,
  ].filter(Boolean);
  const exports = batchIds.map((id) => `  assay batch export ${id}`);
  const losses = lost.length > 0 && [wrap(`${lost.join(" ")} To see why:`), ...exports].join("\n");
  if (n < (report.fewestSamples ?? 0)) {
    const need = `Too few subjects: there are ${n}, and it takes ${report.fewestSamples} to show that ${bound}.`;
    return sections(
      wrap(`${need} Judge more with the rubric, or give a --file with that many different rows.`),
      losses,
    );
  }
  if (minConfidence === null) {
    return sections(
      wrap(
        `No cutoff: on ${count(n, "subject")}, ${model} is never sure and in agreement with ${report.usualJudge} often enough to save a call while ${bound}. Try more --subjects, another model, or --cascade-evaluator Decision.`,
      ),
      losses,
    );
  }
  return sections(
    wrap(
      `With 90% confidence, ${bound} if ${model}'s answers are kept from a confidence of ${minConfidence}.`,
    ),
    fields({
      "Usual judge": report.usualJudge,
      Subjects: String(n),
      "Verdicts changed": `${percent(report.changed)} of these, at the worst`,
      "Calls saved": `${percent(report.callsSaved)} of the usual judge's`,
      Cost: describeMoney(report),
    }),
    losses,
    report.settings
      ? `To use it, add this to what the rubric has:\n\n${stringify(pick(report, ["evaluator", "settings"])).trimEnd()}`
      : "It would cost no less than the usual judge alone. Try a cheaper model.",
  );
}
