import { Command } from "commander";
import type { Saved } from "../../files/table.ts";
import { renderContent } from "../../subject/message.ts";
import { action } from "../action.ts";
import { readDocument } from "../files/document.ts";
import { encodingOption } from "../options.ts";
import { count } from "../terminal/text.ts";

const subject = new Command("subject").description("Store, show and erase records to be judged");

function recordCommand(name: string, description: string): Command {
  return subject
    .command(name)
    .description(description)
    .argument("<type>", "such as ticket or agent-run")
    .argument("<id>");
}

recordCommand("put", "Store a record, in place of any with that type and id")
  .argument("[file]", "JSON or YAML; - is standard input", "-")
  .addOption(encodingOption())
  .action(
    action(async (cli, type: string, id: string, file: string, { encoding }: Saved) => {
      const { value } = await readDocument(file, encoding);
      const stored = await (await cli.connect()).subjects.put(type, id, value);
      cli.print(stored, () => `Stored ${type}/${id}, digest ${stored.digest}.`);
    }),
  );

recordCommand("show", "Show a record as a judge sees it").action(
  action(async (cli, type: string, id: string) => {
    const content = await (await cli.connect()).subjects.get(type, id);
    cli.print(content, () => renderContent(content));
  }),
);

recordCommand("erase", "Erase a subject's content, model calls, rationales and metadata").action(
  action(async (cli, type: string, id: string) => {
    const reply = await (await cli.connect()).subjects.erase(type, id);
    const found = `${count(reply.erased, "evaluation")} and ${count(reply.records, "stored record")}`;
    cli.print(reply, () =>
      reply.erased + reply.records > 0
        ? `Erased ${type}/${id} from ${found}. Its scores are kept.`
        : `No evaluation or record of ${type}/${id} had anything to erase. Check the type and id.`,
    );
  }),
);

export default subject;
