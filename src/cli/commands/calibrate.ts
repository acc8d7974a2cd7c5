import { Command } from "commander";
import { calibrate } from "../../stats/calibration.ts";
import { action } from "../action.ts";
import { readSamples, type SampleFileOptions, scaleRange } from "../files/calibration-samples.ts";
import { columnOption, fraction } from "../options.ts";
import { describeCalibration } from "../reports/calibration.ts";
import { enforceRequirements, type Requirements } from "../reports/requirements.ts";
import { count } from "../terminal/text.ts";

interface Options extends Requirements, SampleFileOptions {
  threshold?: number;
}

export default new Command("calibrate")
  .description("Measure how well a judge agrees with people")
  .argument("<file>", "rows of `expected` (people) and `actual` (the judge); `id` is optional")
  .option("--threshold <score>", "the score that passes, from 0 to 1 (default: 0.6)", fraction)
  .option("--scale <min-max>", "the scale of the file's grades (default: 0-1)", scaleRange)
  .option("--judge-scale <min-max>", "the scale of `actual`, where it differs", scaleRange)
  .addOption(columnOption())
  .option("--min-agreement <share>", "exit 1 unless the interval's lower end reaches it", fraction)
  .option("--min-kappa <kappa>", "the same, for kappa", fraction)
  .option("--min-failure-recall <share>", "the same, for failure recall", fraction)
  .action(
    action(async (cli, file: string, options: Options) => {
      const { samples, unlabelled, unjudged } = await readSamples(file, options);
      const report = calibrate({ threshold: options.threshold, samples, unlabelled });
      cli.print(report, () => describeCalibration(report));
      if (unjudged > 0)
        cli.note(`Left out ${count(unjudged, "row")} that the judge did not score.`);
      if (report.estimate) {
        cli.note("The estimate holds only if the labelled rows were drawn at random.");
      }
      return enforceRequirements(cli, report, options);
    }),
  );
