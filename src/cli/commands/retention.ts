import { InvalidArgumentError } from "commander";
import type { ErasureCounts, Retention } from "../../api/erasures.ts";
import { count } from "../../core/phrases.ts";
import { defined } from "../../core/values.ts";
import { Command } from "../command.ts";
import { usageError } from "../errors.ts";

type Age = number | "never";
interface Ages {
  eraseAfter?: Age;
  removeAfter?: Age;
}

interface SetOptions extends Ages {
  archiveAfter?: number | "auto";
  safeMetadata?: string[];
}

function age(text: string): Age {
  if (/^(never|off)$/i.test(text)) return "never";
  if (/^[1-9]\d*d?$/i.test(text)) return Number.parseInt(text, 10);
  throw new InvalidArgumentError("Give a number of days, such as 90, or never.");
}

/** The archive cannot be turned off, so `never` would promise too much. */
function archiveAge(text: string): number | "auto" {
  if (/^auto$/i.test(text)) return "auto";
  if (/^\d+d?$/i.test(text)) return Number.parseInt(text, 10);
  throw new InvalidArgumentError(
    "Give a number of days, or auto to archive as the database fills.",
  );
}

function keyList(text: string): string[] {
  if (/^none$/i.test(text)) return [];
  const keys = text.split(",").map((key) => key.trim());
  if (keys.every(Boolean)) return keys;
  throw new InvalidArgumentError("Give keys with commas between, such as team,release, or none.");
}

function withAges(command: Command): Command {
  return command
    .option("--erase-after <days>", "erase content and keep the scores; or never", age)
    .option("--remove-after <days>", "remove whole evaluations; or never", age);
}

function changesOf({ eraseAfter, removeAfter }: Ages): Partial<Retention> {
  const days = (given?: Age): number | null | undefined => (given === "never" ? null : given);
  return defined({ eraseAfterDays: days(eraseAfter), removeAfterDays: days(removeAfter) });
}

function describeAges({ eraseAfterDays, removeAfterDays }: Retention): string {
  const erased = eraseAfterDays ?? removeAfterDays;
  if (erased === null) return "Retention is off: everything is kept.";
  const removed = removeAfterDays ? `removed after ${count(removeAfterDays, "day")}` : "kept";
  return `Content is erased after ${count(erased, "day")}, and evaluations are ${removed}.`;
}

function describe(settings: Retention): string {
  const keys = settings.safeMetadataKeys.join(", ");
  const metadata = keys ? `Erasure keeps this metadata: ${keys}.` : "Erasure takes all metadata.";
  const days = settings.archiveAfterDays;
  const archive = days !== null && `Evaluations move to the archive after ${count(days, "day")}.`;
  return [describeAges(settings), archive, metadata].filter(Boolean).join("\n");
}

function describeCounts({ erased, removed, records, comparisons }: ErasureCounts): string {
  return [
    `  ${count(erased, "evaluation")} erased, with the scores kept`,
    `  ${count(removed, "evaluation")} removed`,
    `  ${count(records, "stored record")} and ${count(comparisons, "comparison")} removed`,
  ].join("\n");
}

const retention = new Command("retention").description("Archive, erase and remove data by its age");

retention
  .command("show", { isDefault: true })
  .description("Show how long data is kept, and which metadata outlives erasure")
  .handle(async (cli) => {
    cli.print(await (await cli.connect()).retention.get(), describe);
  });

withAges(retention.command("set").description("Set the ages, which are applied each day"))
  .option("--archive-after <days>", "move evaluations to R2; or auto, as D1 fills", archiveAge)
  .option(
    "--safe-metadata <keys>",
    "the metadata keys that erasure keeps, as a,b; or none",
    keyList,
  )
  .handle(async (cli, { archiveAfter, safeMetadata, ...ages }: SetOptions) => {
    const changes = defined({
      ...changesOf(ages),
      archiveAfterDays: archiveAfter === "auto" ? null : archiveAfter,
      safeMetadataKeys: safeMetadata,
    });
    if (Object.keys(changes).length === 0) {
      const hint = "Give --erase-after, --remove-after, --archive-after or --safe-metadata.";
      throw usageError("There is nothing to set.", hint);
    }
    cli.print(await (await cli.connect()).retention.set(changes), describe);
  });

withAges(retention.command("run").description("Apply retention now"))
  .option("--dry-run", "count what would go, and change nothing; may take other ages")
  .handle(async (cli, { dryRun, ...ages }: Ages & { dryRun?: boolean }) => {
    const body = changesOf(ages);
    if (!dryRun && Object.keys(body).length > 0) {
      throw usageError("Only a dry run takes ages.", "Set them with `assay retention set`.");
    }
    const client = await cli.connect();
    if (dryRun) {
      const found = await client.retention.preview(body);
      const kept = `  ${count(found.kept, "old evaluation")} kept for labels and runs`;
      return cli.print(found, () => `A run would leave:\n${describeCounts(found)}\n${kept}`);
    }
    const done = await client.retention.run();
    cli.print(done, () => `Retention has run:\n${describeCounts(done)}`);
  });

export default retention;
