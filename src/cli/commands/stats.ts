import { Command } from "commander";
import type { Overview, RubricStats } from "../../api/statistics.ts";
import { route } from "../../client/http.ts";
import { LIMITS } from "../../core/limits.ts";
import { lastDays } from "../../core/periods.ts";
import { action } from "../action.ts";
import { type CohortOptions, cohortQuery, withPopulationOptions } from "../cohort-options.ts";
import { usageError } from "../errors.ts";
import { integer } from "../options.ts";
import { describeOverview, describeStats } from "../reports/stats.ts";

interface Options extends CohortOptions {
  days?: number;
  model?: string;
  by?: string;
}

export default withPopulationOptions(new Command("stats"))
  .description("Show a rubric's scores with their intervals, or an overview of all in use")
  .argument("[rubric]", "a ref; its whole major version is covered")
  .option("--days <n>", "only the last days, today included", integer(1, LIMITS.periodDays))
  .option("--model <name>", "only this model's verdicts")
  .option("--by <group>", "day, model, version, evaluator, agent or metadata.KEY")
  .action(
    action(async (cli, ref: string | undefined, { days, ...options }: Options) => {
      const { purpose, evaluator, ...filters } = options;
      const [narrowing] = Object.keys(filters);
      if (ref === undefined && narrowing) throw usageError(`--${narrowing} needs a rubric.`);
      if (days && (options.from ?? options.to)) throw usageError("Give --days or dates, not both.");
      const client = await cli.connect();
      if (ref === undefined) {
        const query = { days, purpose, evaluator, limit: LIMITS.pageSize };
        const overview = await client.request<Overview>("GET", "/v1/overview", { query });
        return cli.print(overview, () => describeOverview(overview));
      }
      const { model, by: groupBy } = options;
      const query = { ...cohortQuery(options), ...(days && lastDays(days)), model, groupBy };
      const path = route`/v1/rubrics/${ref}/stats`;
      const stats = await client.request<RubricStats>("GET", path, { query });
      cli.print(stats, () => describeStats(stats, groupBy));
    }),
  );
