import {
  FINDINGS,
  type Improvement,
  type ImprovementEstimate,
  type ImprovementResult,
} from "../../api/improvements.ts";
import { route } from "../../client/http.ts";
import { count } from "../../core/phrases.ts";
import { sleep } from "../../core/values.ts";
import { follow } from "../batches/follow.ts";
import type { Cli } from "../command.ts";
import { EXIT, type ExitCode } from "../errors.ts";
import { dollars, rubricLabel } from "../judging/verdict.ts";
import { describeEstimate } from "../reports/batches.ts";
import { figure, paint, percent, sections, signed, tableOf, wrap } from "../terminal/text.ts";
import type { AlignOptions } from "./options.ts";

const HOW_TO_GO_ON = "Run the same command to go on.";
/** Between looks at a step that another request is taking. */
const LOOK_MS = 500;

export async function improve(cli: Cli, options: AlignOptions): Promise<ExitCode> {
  const { rubric, examples, subjects, maxRecallLoss } = options;
  const body = { examples, subjects, maxRecallLoss };
  const path = route`/v1/rubrics/${rubric}/improvements`;
  const estimate = await cli.request<ImprovementEstimate>("POST", `${path}/estimate`, { body });
  if (options.dryRun) {
    cli.print(estimate, describePlan);
    return EXIT.passed;
  }
  cli.note(
    estimate.earlier
      ? "This judge has been tried on these labels already, so this is the same attempt."
      : `Trying ${estimate.candidates.join(", ")}, with up to ${count(estimate.calls, "model call")}.`,
  );

  const { batches } = await cli.connect();
  let improvement = await cli.request<Improvement>("POST", path, { body });
  let said: string | undefined;
  while (improvement.status === "Running") {
    const { id, summary } = improvement;
    const running = improvement.batches.filter(({ batch }) => batch.status === "Running");
    if (summary !== said) cli.note(summary);
    else if (running.length === 0) await sleep(LOOK_MS);
    said = summary;
    for (const { batch } of running) {
      await follow(cli, HOW_TO_GO_ON, (onProgress) => batches.wait(batch.id, { onProgress }));
    }
    const at = route`/v1/improvements/${id}`;
    // After a wait it is only read, so that the next step is announced before it is taken.
    improvement = await (running.length > 0
      ? cli.request<Improvement>("GET", at)
      : cli.request<Improvement>("POST", `${at}/advance`));
  }
  cli.print(improvement, describeImprovement);
  return improvement.status === "Done" ? EXIT.passed : EXIT.couldNotJudge;
}

function heading({ rubric, labels }: Pick<Improvement, "rubric" | "labels">): string {
  return `${rubricLabel(rubric)}: ${count(labels.teaching, "label")} to teach, and ${labels.setAside} set aside to measure`;
}

const noted = (notes: string[]): string => notes.map((note) => wrap(`Note: ${note}`)).join("\n");

function describePlan(estimate: ImprovementEstimate): string {
  const { labels, candidates, notes, earlier } = estimate;
  return sections(
    heading(estimate),
    earlier
      ? "This judge has been tried on these labels already. Without --dry-run, that attempt goes on or is shown again."
      : `Candidates: ${candidates.join(", ")}. Stored verdicts are reused, so it may take less.`,
    noted(notes),
    !earlier &&
      describeEstimate({ ...estimate, items: labels.teaching + labels.setAside, refused: [] }),
  );
}

const priced = (cost: number | null): string | null => (cost === null ? null : dollars(cost));

function describeResult({ present, candidates }: ImprovementResult): string {
  return sections(
    tableOf([{ name: "present", ...present }, ...candidates], {
      Judge: (one) => one.name,
      Cutoff: (one) => one.cutoff,
      n: (one) => one.n,
      Agreement: (one) => percent(one.agreement.value),
      Kappa: (one) => figure(one.kappa),
      "Failure recall": (one) => figure(one.failureRecall, percent),
    }),
    candidates.length > 0 &&
      tableOf(candidates, {
        Candidate: (one) => one.name,
        "Gain in kappa": (one) => signed(one.gain),
        "At least": (one) => signed(one.gainAtLeast),
        Failed: (one) => one.unjudged,
        Calls: ({ usage }) => usage.calls,
        Cost: ({ usage }) => priced(usage.cost),
        "": ({ finding }) => paint(finding === "better" ? "green" : "yellow", FINDINGS[finding]),
      }),
  );
}

function describeImprovement(improvement: Improvement): string {
  const { rubric, result, guidelines, notes, usage, summary, draft } = improvement;
  const tokens = count(usage.inputTokens + usage.outputTokens, "token");
  const price = usage.cost ? `, for ${dollars(usage.cost)}` : "";
  return sections(
    heading(improvement),
    result && describeResult(result),
    guidelines.length > 0 &&
      [
        "The guidelines, as a model wrote them:",
        ...guidelines.map((one) => wrap(`- ${one}`, "  ")),
      ].join("\n"),
    noted(notes),
    usage.calls > 0 && `It took ${count(usage.calls, "model call")} and ${tokens}${price}.`,
    wrap(summary),
    draft?.status === "Draft" &&
      `See the change: assay rubric diff ${rubric.key}\nPublish it:     assay rubric publish ${rubric.key}\nThese verdicts were trials. Calibration needs the labelled subjects judged as traffic, as by assay batch.`,
  );
}
