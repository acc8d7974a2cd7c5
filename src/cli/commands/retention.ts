import { Command, InvalidArgumentError } from "commander";
import type { Erasure, ErasureCounts, Retention, RetentionPreview } from "../../api/erasures.ts";
import { finishedErasure } from "../../client/erasures.ts";
import { defined } from "../../core/values.ts";
import { action } from "../action.ts";
import { usageError } from "../errors.ts";
import { count } from "../terminal/text.ts";

type Age = number | "never";
interface Ages {
  eraseAfter?: Age;
  removeAfter?: Age;
}

const PATH = "/v1/retention";

function age(text: string): Age {
  if (/^(never|off)$/i.test(text)) return "never";
  if (/^[1-9]\d*d?$/i.test(text)) return Number.parseInt(text, 10);
  throw new InvalidArgumentError("Give a number of days, such as 90, or never.");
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

function describe({ eraseAfterDays, removeAfterDays }: Retention): string {
  const erased = eraseAfterDays ?? removeAfterDays;
  if (erased === null) return "Retention is off: everything is kept.";
  const removed = removeAfterDays ? `removed after ${count(removeAfterDays, "day")}` : "kept";
  return `Content is erased after ${count(erased, "day")}, and evaluations are ${removed}.`;
}

function describeCounts({ erased, removed, records, comparisons }: ErasureCounts): string {
  return [
    `  ${count(erased, "evaluation")} erased, with the scores kept`,
    `  ${count(removed, "evaluation")} removed`,
    `  ${count(records, "stored record")} and ${count(comparisons, "comparison")} removed`,
  ].join("\n");
}

const retention = new Command("retention").description("Erase and remove data by its age");

retention
  .command("show", { isDefault: true })
  .description("Show how long data is kept")
  .action(
    action(async (cli) => {
      const settings = await (await cli.connect()).request<Retention>("GET", PATH);
      cli.print(settings, () => describe(settings));
    }),
  );

withAges(retention.command("set").description("Set the ages, which are applied each day")).action(
  action(async (cli, ages: Ages) => {
    const changes = changesOf(ages);
    if (Object.keys(changes).length === 0) {
      throw usageError("There is nothing to set.", "Give --erase-after, --remove-after or both.");
    }
    const client = await cli.connect();
    const body = { ...(await client.request<Retention>("GET", PATH)), ...changes };
    const settings = await client.request<Retention>("PUT", PATH, { body });
    cli.print(settings, () => describe(settings));
  }),
);

withAges(retention.command("run").description("Apply retention now"))
  .option("--dry-run", "count what would go, and change nothing; may take other ages")
  .action(
    action(async (cli, { dryRun, ...ages }: Ages & { dryRun?: boolean }) => {
      const body = changesOf(ages);
      if (!dryRun && Object.keys(body).length > 0) {
        throw usageError("Only a dry run takes ages.", "Set them with `assay retention set`.");
      }
      const client = await cli.connect();
      if (dryRun) {
        const found = await client.request<RetentionPreview>("POST", `${PATH}/preview`, { body });
        const kept = `  ${count(found.kept, "old evaluation")} kept for labels and runs`;
        return cli.print(found, () => `A run would leave:\n${describeCounts(found)}\n${kept}`);
      }
      const done = await finishedErasure(
        client,
        await client.request<Erasure>("POST", `${PATH}/run`),
      );
      cli.print(done, () => `Retention has run:\n${describeCounts(done)}`);
    }),
  );

export default retention;
