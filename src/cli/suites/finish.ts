import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Run } from "../../api/runs.ts";
import type { AssayClient } from "../../client/client.ts";
import type { Cli } from "../action.ts";
import { EXIT, type ExitCode } from "../errors.ts";
import { baselineText } from "./baseline-file.ts";
import type { ReportOptions } from "./options.ts";
import { junitReport } from "./reports/junit.ts";
import { markdownReport } from "./reports/markdown.ts";
import { reportOn } from "./reports/report.ts";
import { terminalReport } from "./reports/terminal.ts";

const EXITS = { Passed: EXIT.passed, Failed: EXIT.failed, Unjudged: EXIT.couldNotJudge };

async function write(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}

/** Reports on a run, saves it as a baseline if asked, and gives its exit code. */
export async function finish(
  cli: Cli,
  client: AssayClient,
  run: Run,
  { junit, markdown, saveTo }: ReportOptions & { saveTo?: string },
): Promise<ExitCode> {
  const report = await reportOn(client, run);
  cli.print(report, () => terminalReport(report));
  if (junit) await write(junit, junitReport(report));
  if (markdown) await write(markdown, markdownReport(report));
  const judged = run.result?.checks.find(({ name }) => name === "judged")?.outcome === "Passed";
  if (saveTo && judged) {
    // By rename, so that a full disk cannot cost the baseline that was there.
    await write(`${saveTo}.partial`, await baselineText(client, report));
    await rename(`${saveTo}.partial`, saveTo);
    cli.note(`Saved the baseline ${saveTo}. Commit it with the code.`);
  } else if (saveTo) cli.note("The baseline was not saved, as the run was not fully judged.");
  return EXITS[run.result?.outcome ?? "Unjudged"];
}
