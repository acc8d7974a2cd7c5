import { Command } from "commander";
import type { RubricDiagnostics } from "../../api/statistics.ts";
import { route } from "../../client/http.ts";
import { action } from "../action.ts";
import { type CohortOptions, cohortQuery, withPopulationOptions } from "../cohort-options.ts";
import { describeDiagnostics } from "../reports/raters.ts";

export default withPopulationOptions(new Command("diagnose"))
  .description("Flag the criteria that add little to a rubric")
  .argument("<rubric>")
  .action(
    action(async (cli, ref: string, options: CohortOptions) => {
      const client = await cli.connect();
      const path = route`/v1/rubrics/${ref}/diagnostics`;
      const query = cohortQuery(options);
      const diagnostics = await client.request<RubricDiagnostics>("GET", path, { query });
      cli.print(diagnostics, () => describeDiagnostics(diagnostics));
    }),
  );
