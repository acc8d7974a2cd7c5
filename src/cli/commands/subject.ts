import type { Erasure } from "../../api/erasures.ts";
import { count } from "../../core/phrases.ts";
import type { Saved } from "../../files/table.ts";
import { renderContent } from "../../subject/message.ts";
import { Command } from "../command.ts";
import { readDocument } from "../files.ts";
import { encodingOption } from "../options.ts";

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
  .handle(async (cli, type: string, id: string, file: string, { encoding }: Saved) => {
    const { value } = await readDocument(file, encoding);
    const stored = await (await cli.connect()).subjects.put(type, id, value);
    cli.print(stored, () => `Stored ${type}/${id}, digest ${stored.digest}.`);
  });

recordCommand("show", "Show a record as a judge sees it").handle(
  async (cli, type: string, id: string) => {
    cli.print(await (await cli.connect()).subjects.get(type, id), renderContent);
  },
);

recordCommand("erase", "Erase a subject's content, model calls, rationales and metadata").handle(
  async (cli, type: string, id: string) => {
    const reply = await (await cli.connect()).subjects.erase(type, id);
    cli.print(reply, () => describeErasure(`${type}/${id}`, reply));
  },
);

function describeErasure(name: string, erasure: Erasure): string {
  const { erased, records, comparisons, tests, shared } = erasure;
  const found = `${count(erased, "evaluation")} and ${count(records, "stored record")}`;
  const lines = [
    erased + records + comparisons + tests + shared > 0
      ? `Erased ${name} from ${found}. Its scores are kept.`
      : `No evaluation or record of ${name} had anything to erase. Check the type and id.`,
    comparisons > 0 && `Removed ${count(comparisons, "comparison")} made from it.`,
    tests > 0 &&
      `Erased ${count(tests, "stored test")} made from it. Such a test cannot be judged until you rewrite it.`,
    shared > 0 &&
      `Kept ${count(shared, "payload")}, as another subject has the same content. It goes with the last subject that has it.`,
  ];
  return lines.filter(Boolean).join("\n");
}

export default subject;
