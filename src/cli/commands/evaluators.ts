import type { EvaluatorList } from "../../api/evaluators.ts";
import { Command } from "../command.ts";
import { table } from "../terminal/text.ts";

export default new Command("evaluators")
  .description("List the evaluators and content providers")
  .handle(async (cli) => {
    const reply = await cli.request<EvaluatorList>("GET", "/v1/evaluators");
    const evaluators = reply.items.map((one) => [
      one.name,
      one.aliases.join(", "),
      one.description,
    ]);
    const providers = reply.contentProviders.map(({ type, reads }) => [type, reads]);
    cli.print(reply, () =>
      [
        table(["Evaluator", "Alias", "What it does"], evaluators),
        table(["Subject type", "Reads"], providers),
      ].join("\n\n"),
    );
  });
