import { type Agent, type AgentLink, AgentRequest, LinkPurpose } from "../../api/agents.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { type Cli, Command } from "../command.ts";
import { unlessMissing, usageError } from "../errors.ts";
import { readDocument } from "../files.ts";
import { type JudgeOptions, judgeChoice, withJudgeOptions } from "../judging/options.ts";
import { choice, fraction, integer, keyValue, oneOf } from "../options.ts";
import { fields, table, tableOf } from "../terminal/text.ts";

interface LinkOptions
  extends JudgeOptions,
    Pick<AgentLink, "purpose" | "default" | "maxRetries" | "sampleRate" | "filter" | "dailyCap"> {
  threshold?: number;
}

const agents = new Command("agents").description("Link agents to the rubrics that judge them");

agents
  .command("list")
  .description("List agents")
  .handle(async (cli) => {
    const client = await cli.connect();
    await cli.printList(client.paginate<Agent>("/v1/agents"), (items) =>
      tableOf(items, {
        Agent: (one) => one.name,
        Rubrics: (one) =>
          one.links.map(({ rubric, purpose }) => `${rubric} (${purpose})`).join(", "),
      }),
    );
  });

agents
  .command("show <name>")
  .description("Show an agent's links")
  .handle(async (cli, name: string) => show(cli, await read(await cli.connect(), name)));

agents
  .command("save <file>")
  .description("Make or replace an agent from a YAML or JSON file")
  .handle(async (cli, file: string) => {
    await save(cli, (await readDocument(file)).parse(AgentRequest));
  });

withJudgeOptions(agents.command("link <name> <rubric>"))
  .description("Add or replace one link, making the agent if it is new")
  .option("--purpose <purpose>", ...oneOf(LinkPurpose.options), "Evaluation")
  .option("--default", "make it the link that tests fall back on")
  .option("--threshold <score>", "overrides the rubric's pass threshold", fraction)
  .option("--max-retries <n>", "further drafts that a self-check allows (default: 2)", integer(0))
  .option("--sample-rate <share>", "the share of runs to judge, from 0 to 1", fraction)
  .option("--filter <key=value>", "metadata that a sampled run must have (repeatable)", keyValue)
  .option("--daily-cap <n>", "the most runs to judge in one UTC day", integer(0))
  .handle(async (cli, name: string, rubric: string, options: LinkOptions) => {
    const client = await cli.connect();
    const agent = await unlessMissing(read(client, name));
    const { purpose, threshold, maxRetries, sampleRate, filter, dailyCap } = options;
    const others = await linksWithout(client, agent?.links ?? [], rubric, purpose);
    const link = { purpose, rubric, ...judgeChoice(options), passThreshold: threshold };
    const links = [
      ...others.map((other) => (options.default ? { ...other, default: undefined } : other)),
      { ...link, default: options.default, maxRetries, sampleRate, filter, dailyCap },
    ];
    await save(cli, { name, description: agent?.description ?? "", links });
  });

agents
  .command("unlink <name> <rubric>")
  .description("Remove an agent's links to a rubric")
  .option("--purpose <purpose>", "only the link for this purpose", choice(LinkPurpose.options))
  .handle(async (cli, name: string, rubric: string, options: { purpose?: LinkPurpose }) => {
    const client = await cli.connect();
    const agent = await read(client, name);
    const links = await linksWithout(client, agent.links, rubric, options.purpose);
    if (links.length === agent.links.length) {
      throw usageError(`"${name}" has no such link.`, "`assay agents show` lists its links.");
    }
    await save(cli, { ...agent, links });
  });

agents
  .command("delete <name>")
  .description("Delete an agent, keeping its evaluations")
  .handle(async (cli, name: string) => {
    const reply = await cli.request("DELETE", route`/v1/agents/${name}`);
    cli.print(reply, () => `Deleted ${name}.`);
  });

export default agents;

function read(client: AssayClient, name: string): Promise<Agent> {
  return client.request<Agent>("GET", route`/v1/agents/${name}`);
}

async function linksWithout(
  client: AssayClient,
  links: AgentLink[],
  rubric: string,
  purpose?: LinkPurpose,
): Promise<AgentLink[]> {
  const { id } = await client.rubrics.get(rubric);
  return links.filter((link) => link.rubricId !== id || link.purpose !== (purpose ?? link.purpose));
}

async function save(cli: Cli, body: AgentRequest): Promise<void> {
  show(cli, await cli.request<Agent>("POST", "/v1/agents", { body }));
}

function show(cli: Cli, agent: Agent): void {
  const rows = agent.links.map((link) => [
    link.default ? `${link.purpose} (default)` : link.purpose,
    link.rubric,
    link.evaluator,
    link.settings?.judge ?? link.settings?.agent,
    link.passThreshold,
    link.sampleRate,
    link.dailyCap,
  ]);
  const headers = ["Purpose", "Rubric", "Evaluator", "Judge", "Threshold", "Sampled", "Daily cap"];
  const about = fields({ Agent: agent.name, Description: agent.description });
  cli.print(agent, () => `${about}\n\n${table(headers, rows)}`);
}
