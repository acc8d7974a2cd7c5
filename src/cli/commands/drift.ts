import { Command } from "commander";
import type { DriftQuery, DriftReport } from "../../api/drift.ts";
import { route } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { action } from "../action.ts";
import { type CohortOptions, cohortQuery, withPopulationOptions } from "../cohort-options.ts";
import { EXIT } from "../errors.ts";
import { fraction, integer } from "../options.ts";
import { describeDrift } from "../reports/drift.ts";

type Options = CohortOptions & Omit<DriftQuery, "agentId">;

export default withPopulationOptions(new Command("drift"))
  .description("Compare two periods or releases, and exit 1 on a drop beyond noise")
  .argument("<rubric>")
  .option("--days <n>", "the current period's length (default: 7)", integer(1, LIMITS.periodDays))
  .option("--previous-from <date>", "default: as long a period as the current one")
  .option("--previous-to <date>", "default: where the current period starts")
  .option("--key <metadata-key>", "compare two of its values, instead of two periods")
  .option("--previous <value>", "the earlier value of --key")
  .option("--current <value>", "the later value of --key")
  .option("--model <name>", "only this model's verdicts")
  .option("--threshold <drop>", "the least drop worth an alert (default: 0.05)", fraction)
  .option(
    "--pass-rate-threshold <drop>",
    "the same for the pass rate, which --threshold alone leaves untested",
    fraction,
  )
  .action(
    action(async (cli, ref: string, { agent, metadata, ...options }: Options) => {
      const client = await cli.connect();
      const query = { ...cohortQuery({ agent, metadata }), ...options };
      const path = route`/v1/rubrics/${ref}/drift`;
      const report = await client.request<DriftReport>("GET", path, { query });
      cli.print(report, () => describeDrift(report));
      if (report.alert) return EXIT.failed;
      return report.undecided ? EXIT.couldNotJudge : EXIT.passed;
    }),
  );
