import { InvalidArgumentError } from "commander";
import type { Model } from "../../api/models.ts";
import { route } from "../../client/http.ts";
import { numberFrom } from "../../core/values.ts";
import { ModelProfile } from "../../models/profile.ts";
import { type Cli, Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { dollars } from "../judging/verdict.ts";
import { choice, fraction, integer, keyValue, list, temperature } from "../options.ts";
import { fields, paint, tableOf } from "../terminal/text.ts";

type ProfileOptions = Partial<Omit<ModelProfile, "id">>;

const fieldName = choice(Object.keys(ModelProfile.shape));

/** One option for each field of a profile, under the field's name. */
function withProfileOptions(command: Command): Command {
  const protocols = ModelProfile.shape.protocol.unwrap().options;
  return command
    .option("--base-url <url>", "where the model is served; it usually ends in /v1")
    .option("--model <name>", "the provider's name for the model (default: the id)")
    .option("--secret-name <name>", "the Worker secret that holds the key: ASSAY_SECRET_…")
    .option("--protocol <name>", `${protocols.join(", ")} (default: chat)`, choice(protocols))
    .option("--headers <name=value>", "a header for every call (repeatable)", keyValue)
    .option("--parameters <json>", "further fields for every chat call, as a JSON object", object)
    .option("--context-tokens <n>", "the size of its context", integer(1))
    .option("--max-tokens <n>", "the most that one reply may hold, thinking included", integer(1))
    .option("--temperature <value>", "in place of Assay's own choice, 0 to 2", temperature)
    .option("--timeout-ms <n>", "how long one attempt at a call may take", integer(1))
    .optionsGroup("Routing:")
    .option("--capabilities <names>", "any of judge, reasoning, vision (default: judge)", list)
    .option("--tier <label>", "tells profiles of one model apart, such as local")
    .option("--structured-output <score>", "how well it keeps to a schema, 0 to 1", fraction)
    .option("--reasoning <score>", "how well it reasons, 0 to 1", fraction)
    .optionsGroup("Prices and limits:")
    .option("--input-price <amount>", "for a million tokens in", amount)
    .option("--output-price <amount>", "for a million tokens out", amount)
    .option("--cached-input-price <amount>", "for a million tokens from its cache", amount)
    .option("--max-concurrency <n>", "the most calls at once", integer(1))
    .option("--requests-per-minute <n>", "the most calls in any minute", integer(1))
    .option("--daily-spend-cap <amount>", "the most to spend in one UTC day", amount)
    .optionsGroup("Options:");
}

function object(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError(`Write it as '{"reasoning_effort": "low"}'.`);
  }
}

function amount(text: string): number {
  const value = numberFrom(text.replace(/^\$/, ""));
  if (value !== undefined && value >= 0) return value;
  throw new InvalidArgumentError("Give an amount of 0 or more, such as 2.50.");
}

const models = new Command("models").description("Add, list and remove model profiles");

models
  .command("list", { isDefault: true })
  .description("List the profiles")
  .handle(async (cli) => {
    await cli.printList((await cli.connect()).paginate<Model>("/v1/models"), describeModels);
  });

models
  .command("show <id>")
  .description("Show a profile, and what it has spent today")
  .handle(async (cli, id: string) => show(cli, await read(cli, id)));

withProfileOptions(models.command("add <id>"))
  .description("Add a profile, or replace the whole of the one with this id")
  .handle(async (cli, id: string, options: ProfileOptions) => {
    if (!options.baseUrl) {
      throw usageError("Give --base-url.", "To change part of a profile, use `assay models set`.");
    }
    await save(cli, { id, model: id, ...options });
  });

withProfileOptions(models.command("set <id>"))
  .description("Change some fields of a profile, and keep the rest")
  .option(
    "--unset <fields>",
    "fields to remove, such as max-concurrency",
    (text, earlier?: string[]) => list(text, earlier).map(fieldName),
  )
  .handle(async (cli, id: string, options: ProfileOptions & { unset?: string[] }) => {
    const { unset = [], ...changes } = options;
    const kept = Object.entries(await read(cli, id)).filter(
      ([name]) => name in ModelProfile.shape && !unset.includes(name),
    );
    await save(cli, { ...Object.fromEntries(kept), ...changes });
  });

models
  .command("remove <id>")
  .description("Remove a profile, keeping its evaluations")
  .handle(async (cli, id: string) => {
    const reply = await cli.request("DELETE", route`/v1/models/${id}`);
    cli.print(reply, () => `Removed ${id}.`);
  });

export default models;

async function read(cli: Cli, id: string): Promise<Model> {
  return cli.request<Model>("GET", route`/v1/models/${id}`);
}

async function save(cli: Cli, body: Partial<ModelProfile>): Promise<void> {
  show(cli, await cli.request<Model>("POST", "/v1/models", { body }));
}

function show(cli: Cli, model: Model): void {
  cli.print(model, describeModel);
  if (model.secretSet === false) {
    cli.note(
      `Set ${model.secretName} in the server's environment or .dev.vars, and restart it. Deployed: wrangler secret put ${model.secretName}`,
    );
  }
}

function describeModels(models: Model[]): string {
  if (models.length === 0)
    return "There are no profiles. Add one with: assay models add ID --base-url URL";
  return tableOf(models, {
    Id: (one) => one.id,
    Model: (one) => one.model,
    Server: (one) => new URL(one.baseUrl).host,
    Capabilities: (one) => one.capabilities.join(","),
    Secret: secretOf,
    Limits: (one) => limitsOf(one) || undefined,
  });
}

function describeModel(model: Model): string {
  const { inputPrice, outputPrice, cachedInputPrice } = model;
  const cached = cachedInputPrice === undefined ? "" : ` ($${cachedInputPrice} cached)`;
  const prices = `$${inputPrice ?? 0} in${cached}, $${outputPrice ?? 0} out, for a million tokens`;
  return fields({
    Id: model.id,
    Model: model.model,
    "Base URL": model.baseUrl,
    Protocol: model.protocol,
    Secret: secretOf(model),
    Headers: model.headers && JSON.stringify(model.headers),
    Parameters: model.parameters && JSON.stringify(model.parameters),
    Capabilities: model.capabilities.join(", "),
    Tier: model.tier,
    "Structured output": model.structuredOutput,
    Reasoning: model.reasoning,
    "Context tokens": model.contextTokens,
    "Reply tokens": model.maxTokens,
    Temperature: model.temperature,
    "Time-out": model.timeoutMs && `${model.timeoutMs} ms`,
    Prices: (inputPrice ?? outputPrice) === undefined ? undefined : prices,
    Limits: limitsOf(model),
  });
}

function secretOf({ secretName, secretSet }: Model): string | undefined {
  return secretSet === false ? `${secretName} ${paint("red", "(not set)")}` : secretName;
}

function limitsOf({ maxConcurrency, requestsPerMinute, dailySpendCap, spentToday }: Model): string {
  return [
    maxConcurrency && `${maxConcurrency} at once`,
    requestsPerMinute && `${requestsPerMinute} a minute`,
    dailySpendCap !== undefined && `${dollars(spentToday ?? 0)} of ${dollars(dailySpendCap)} today`,
  ]
    .filter(Boolean)
    .join(", ");
}
