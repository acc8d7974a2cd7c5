import type { Check, DoctorReport } from "../../api/models.ts";
import { count } from "../../core/phrases.ts";
import { Command } from "../command.ts";
import { EXIT } from "../errors.ts";
import { integer } from "../options.ts";
import { paint, wrap } from "../terminal/text.ts";

const STYLES = { Ok: "green", Warning: "yellow", Problem: "red" } as const;
const INDENT = " ".repeat("Problem  ".length);

export default new Command("doctor")
  .description("Check the configuration, and each model with one small call")
  .argument("[models...]", "only these models")
  .option("--timeout <seconds>", "for each attempt at a call (default: 30)", integer(1, 600))
  .handle(async (cli, names: string[], { timeout }: { timeout?: number }) => {
    const body = {
      models: names.length > 0 ? names : undefined,
      timeoutMs: timeout && timeout * 1000,
    };
    const report = await cli.request<DoctorReport>("POST", "/v1/doctor", { body });
    cli.print(report, describeReport);
    return report.ok ? EXIT.passed : EXIT.couldNotJudge;
  });

function describeReport({ ok, checks }: DoctorReport): string {
  const problems = checks.filter(({ status }) => status === "Problem").length;
  const summary = ok ? "Assay is ready to judge." : `${count(problems, "problem")} to fix.`;
  return [...checks.map(describeCheck), "", summary].join("\n");
}

function describeCheck({ kind, name, status, message }: Check): string {
  const title = kind === "model" ? `Model ${name}` : name;
  return `${paint(STYLES[status], status.padEnd(INDENT.length))}${title}\n${wrap(message, INDENT)}`;
}
