import pLimit from "p-limit";
import type { LabelledSubject } from "../../api/calibration.ts";
import type { LabelImportResult } from "../../api/reviews.ts";
import type { AssayClient } from "../../client/client.ts";
import { ApiError } from "../../client/errors.ts";
import { type Page, route } from "../../client/http.ts";
import { count } from "../../core/phrases.ts";
import { importSheet, type LabelStore } from "../../files/labels/import.ts";
import { labelColumns, type SheetOptions } from "../../files/labels/sheet.ts";
import { leaves } from "../../rubric/tree.ts";
import { type Cli, Command } from "../command.ts";
import { unlessMissing } from "../errors.ts";
import { readTable, type TableFlags } from "../files.ts";
import { rubricLabel } from "../judging/verdict.ts";
import { list, withTableOptions } from "../options.ts";
import { table } from "../terminal/text.ts";

interface Options extends SheetOptions, TableFlags {
  rubric: string;
  entity: string;
  random?: boolean;
  dryRun?: boolean;
}

const labels = new Command("labels").description("Import and list people's labels");

withTableOptions(labels.command("import"))
  .description("Bring labels from a spreadsheet; running it again adds nothing twice")
  .argument("<file>", "CSV, TSV, .xlsx, JSON Lines or JSON: a column, or a row, for each criterion")
  .requiredOption("-r, --rubric <ref>", "the rubric that they answer")
  .option("--reviewer <name>", "whose they are, where no column says")
  .option("--reviewer-columns <headers>", "columns that each hold one person's answers", list)
  .option("--entity <type>", "the subjects' type", "content")
  .option("--random", "the subjects were drawn at random, so they may correct the estimate")
  .option("--dry-run", "check and count, and store nothing")
  .handle(importFile);

labels
  .command("list")
  .description("List each person's answers, as a version of the rubric reads them")
  .requiredOption("-r, --rubric <ref>", "the rubric")
  .handle(async (cli, { rubric }: { rubric: string }) => {
    const client = await cli.connect();
    const path = route`/v1/rubrics/${rubric}/labels`;
    const items = await Array.fromAsync(client.paginate<LabelledSubject>(path));
    const keys = leaves(await client.rubrics.get(rubric)).map(({ key }) => key);
    const toOwn = ({ answers }: LabelledSubject["reviews"][number]): string =>
      answers
        .flatMap(({ key, level }) => (keys.includes(key) ? [] : `${key}: ${level}`))
        .join(", ");
    const hasOwn = items.some(({ reviews }) => reviews.some(toOwn));
    const rows = items
      .toSorted((a, b) => a.subjectId.localeCompare(b.subjectId, "en", { numeric: true }))
      .flatMap(({ subjectId, reviews }) =>
        reviews.map((review) => {
          const { shownAs, answers } = review;
          const given = keys.map((key) => answers.find((answer) => answer.key === key));
          const cells = given.map((one) =>
            one?.notApplicable ? "N/A" : (one?.level ?? one?.value),
          );
          return [subjectId, shownAs, ...cells, ...(hasOwn ? [toOwn(review)] : [])];
        }),
      );
    const reply: Page<LabelledSubject> = { items, nextCursor: null };
    cli.print(reply, () =>
      table(["Subject", "Reviewer", ...keys, ...(hasOwn ? ["Its own criteria"] : [])], rows),
    );
  });

export default labels;

async function importFile(cli: Cli, file: string, options: Options): Promise<void> {
  const client = await cli.connect();
  const version = await client.rubrics.get(options.rubric);
  const rows = await readTable(file, labelColumns(leaves(version), options), options);
  const asked = { ...options, subjectType: options.entity };
  const { imported, unchanged } = await importSheet(
    storeOver(client),
    rows,
    version,
    asked,
    cli.note,
  );
  cli.print({ imported, unchanged }, () => {
    const verb = options.dryRun ? "Would import" : "Imported";
    const kept =
      unchanged > 0 ? ` ${count(unchanged, "label was", "labels were")} there already.` : "";
    return `${verb} ${count(imported, "label")} for ${rubricLabel(version)}.${kept}`;
  });
}

function storeOver(client: AssayClient): LabelStore {
  return {
    async eachStored(type, ids, visit) {
      await pLimit(8).map(ids, async (id) => {
        const stored = await unlessMissing(client.subjects.get(type, id));
        if (stored) visit(id, stored);
      });
    },
    send: (body) =>
      client.request<LabelImportResult>("POST", "/v1/reviews/import", { body }).catch((error) => {
        if (error instanceof ApiError && error.problems?.length) return error.problems;
        throw error;
      }),
  };
}
