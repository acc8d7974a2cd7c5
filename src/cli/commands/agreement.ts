import { Command, Option } from "commander";
import type { RubricAgreement } from "../../api/statistics.ts";
import { route } from "../../client/http.ts";
import { action } from "../action.ts";
import { type CohortOptions, cohortQuery, withCohortOptions } from "../cohort-options.ts";
import { describeAgreement } from "../reports/raters.ts";

export default withCohortOptions(new Command("agreement"))
  .description("Show how far a rubric's raters agree with one another")
  .argument("<rubric>")
  .addOption(new Option("--raters <kind>", "default: all").choices(["all", "human", "automated"]))
  .action(
    action(async (cli, ref: string, options: CohortOptions & { raters?: string }) => {
      const client = await cli.connect();
      const query = { ...cohortQuery(options), raters: options.raters };
      const path = route`/v1/rubrics/${ref}/agreement`;
      const agreement = await client.request<RubricAgreement>("GET", path, { query });
      cli.print(agreement, () => describeAgreement(agreement));
    }),
  );
