import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Batch } from "../../api/batches.ts";
import type { BatchInput } from "../../client/batches.ts";
import type { Page } from "../../client/http.ts";
import { hashOf } from "../../core/hash.ts";
import { LIMITS } from "../../core/limits.ts";
import { ITEM_COLUMNS, type ItemOptions, itemsIn } from "../../files/items.ts";
import { CHECKLIST } from "../../rubric/checklist.ts";
import {
  type ExportOptions,
  exportResults,
  prepareExport,
  withExportOptions,
} from "../batches/export.ts";
import { follow } from "../batches/follow.ts";
import { type Cli, Command } from "../command.ts";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { readTable, type TableFlags } from "../files.ts";
import { showsDefault } from "../help.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { makeDataFolder, writePrivate } from "../local/settings.ts";
import { fraction, integer, keyValue, withTableOptions } from "../options.ts";
import {
  batchExitCode,
  countResults,
  describeBatch,
  describeBatches,
  describeEstimate,
} from "../reports/batches.ts";
import { checkColumns, readRubricArgument, rubricOption } from "../rubric-files.ts";

interface RunOptions extends JudgeOptions, ItemOptions, TableFlags, ExportOptions {
  rubric?: string;
  threshold?: number;
  concurrency?: number;
  entity?: string;
  metadata?: Record<string, string>;
  dryRun?: boolean;
  restart?: boolean;
}

const batch = new Command("batch")
  .description("Judge every row of a file")
  .usage("<file> [--rubric <ref|file>] [options]");

const runCommand = batch
  .command("run", { isDefault: true })
  .description("Judge a file's rows; `assay batch FILE` is the same")
  .argument("<file>", "CSV, TSV, .xlsx, JSON Lines or JSON")
  .addOption(rubricOption())
  .option("--dry-run", "estimate the calls, tokens and cost, and judge nothing");
withExportOptions(runCommand)
  .option("--threshold <score>", "the score that passes, in place of the rubric's", fraction)
  .option(
    "--concurrency <n>",
    "rows judged at once (default: 20)",
    integer(1, LIMITS.batchConcurrency),
  )
  .option("--restart", "start anew; an interrupted batch runs on until you cancel it");
withTableOptions(runCommand.optionsGroup("How to read the file:"))
  .option("--skip-bad-rows", "judge the good rows of a file that has bad ones")
  .option("--no-extra-columns", "do not keep the other columns as metadata")
  .option("--entity <type>", "the subjects' type")
  .option("--metadata <name=value>", "a tag for every row (repeatable)", keyValue);
withJudgeOptions(runCommand).handle(run);
showsDefault(batch, runCommand);

batch
  .command("list")
  .description("List the newest batches")
  .handle(async (cli) => {
    const page = await cli.request<Page<Batch>>("GET", "/v1/batches");
    cli.print(page, () => describeBatches(page.items));
  });

function batchCommand(name: string, description: string): Command {
  return batch.command(name).description(description).argument("<id>");
}

withExportOptions(batchCommand("status", "Show how far a batch is"))
  .option("--wait", "follow it to its end")
  .handle(status);
withExportOptions(batchCommand("retry", "Judge the Failed items again")).handle(
  async (cli, id: string, options: ExportOptions) => {
    prepareExport(options);
    const { batches } = await cli.connect();
    const { failed, paused } = await batches.get(id);
    if (failed === 0 && !paused)
      cli.note("No item is Failed. An unjudged verdict is judged again only in a new batch.");
    await batches.retry(id);
    return status(cli, id, { ...options, wait: true });
  },
);
batchCommand("cancel", "Stop a batch, keeping the verdicts so far").handle(
  async (cli, id: string) => {
    cli.print(await (await cli.connect()).batches.cancel(id), describeBatch);
  },
);
withExportOptions(batchCommand("export", "Write a batch's results, in input order")).handle(
  async (cli, id: string, options: ExportOptions) =>
    exportResults(await cli.connect(), id, options),
);

export default batch;

async function run(cli: Cli, file: string, options: RunOptions): Promise<ExitCode> {
  if (options.out && resolve(options.out) === resolve(file)) {
    throw usageError("--out names the file that is being judged.", "Choose another name.");
  }
  const rubric = await readRubricArgument(options.rubric ?? CHECKLIST);
  const rows = await readTable(file, ITEM_COLUMNS, options);
  if (options.rubric === undefined && !rows.fills("criteria")) {
    throw usageError(
      "Nothing says what to judge by: there is no --rubric, and the rows bring no criteria.",
      "Give --rubric <ref|file>, or a column of criteria.",
    );
  }
  const { items, skipped, coverage, placeOf } = itemsIn(rows, { ...options, rubric }, cli.note);
  for (const { path, message } of skipped) cli.note(`Skipped ${path}: ${message}`);
  await checkColumns(cli, rubric, coverage);
  const { threshold: passThreshold, entity: subjectType, concurrency, metadata } = options;
  const request: BatchInput = {
    rubric,
    items,
    passThreshold,
    subjectType,
    concurrency,
    metadata,
    ...judgeChoice(options),
  };
  const { batches } = await cli.connect();
  if (options.dryRun) {
    cli.print(await batches.estimate(request), describeEstimate);
    return EXIT.passed;
  }
  prepareExport(options);
  const bookmark = await bookmarkFor(cli.data, request);
  if (options.restart) bookmark.remove();
  const ended = await follow(cli, "The same command picks up from here.", async (onProgress) => {
    const { id } = await startOrResume(cli, request, bookmark, onProgress);
    return batches.wait(id, { onProgress });
  });
  const exitCode = await conclude(cli, ended, options, placeOf);
  bookmark.remove();
  return exitCode;
}

async function status(
  cli: Cli,
  id: string,
  options: ExportOptions & { wait?: boolean },
): Promise<ExitCode> {
  const { batches } = await cli.connect();
  const now = await batches.get(id);
  if (!options.wait) {
    await conclude(cli, now, options);
    return EXIT.passed;
  }
  if ((now.status === "Running" || now.abandoned) && now.received < now.total) {
    throw usageError(
      `This batch holds ${now.received} of its ${now.total} items, and waits for the rest.`,
      "Run the command that started it again.",
    );
  }
  const howToGoOn = `To follow it again: assay batch status ${id} --wait.`;
  return conclude(
    cli,
    await follow(cli, howToGoOn, (onProgress) => batches.wait(id, { onProgress })),
    options,
  );
}

async function conclude(
  cli: Cli,
  state: Batch,
  options: ExportOptions,
  placeOf?: (index: number) => string,
): Promise<ExitCode> {
  const client = await cli.connect();
  if (options.out) await exportResults(client, state.id, options);
  const results =
    state.status === "Running"
      ? undefined
      : await countResults(client.batches.results(state.id), placeOf);
  const points = results?.hasPoints ? await client.batches.points(state.id) : undefined;
  cli.print({ ...state, points }, (report) => describeBatch(report, results));
  return results ? batchExitCode(state, results) : EXIT.passed;
}

/**
 * A file that holds the idempotency key of a batch not yet seen to its end. It is written before
 * the batch is sent, so the same command finds the same batch however the first run ended.
 * Concurrency is kept beside the key and not in the file's name: people stop a batch to change it,
 * and should not pay for the rows twice.
 */
interface Bookmark {
  file: string;
  remove(): void;
}

async function bookmarkFor(folder: string, request: BatchInput): Promise<Bookmark> {
  makeDataFolder(folder);
  mkdirSync(join(folder, "batches"), { recursive: true });
  const { concurrency: _, ...work } = request;
  const file = join(folder, "batches", await hashOf([process.env.ASSAY_URL, work]));
  return { file, remove: () => rmSync(file, { force: true }) };
}

/** The bookmarked batch with all of its items sent; or a new one, if it was cancelled. */
async function startOrResume(
  cli: Cli,
  request: BatchInput,
  bookmark: Bookmark,
  onProgress: (batch: Batch) => void,
): Promise<Batch> {
  const wasMarked = existsSync(bookmark.file);
  if (!wasMarked)
    writePrivate(bookmark.file, `${crypto.randomUUID()} ${request.concurrency ?? ""}`);
  const [idempotencyKey, first] = readFileSync(bookmark.file, "utf8").split(" ");
  const concurrency = first ? Number(first) : undefined;
  let announce = wasMarked;
  const { batches } = await cli.connect();
  const batch = await batches.create(
    { ...request, concurrency },
    {
      idempotencyKey,
      onProgress(state) {
        if (state.status === "Cancelled") return;
        if (announce) cli.note(`Picking up batch ${state.id}. To start anew, add --restart.`);
        if (announce && request.concurrency && request.concurrency !== state.concurrency) {
          cli.note(
            `It keeps its concurrency of ${state.concurrency}. To change that, run \`assay batch cancel ${state.id}\`, then this command with --reuse.`,
          );
        }
        announce = false;
        onProgress(state);
      },
    },
  );
  if (!wasMarked || batch.status !== "Cancelled") return batch;
  bookmark.remove();
  return startOrResume(cli, request, bookmark, onProgress);
}
