import type { Model } from "../../api/models.ts";
import { dollars } from "../judging/verdict.ts";
import { fields, tableOf } from "../terminal/table.ts";
import { paint } from "../terminal/text.ts";

export function describeModels(models: Model[]): string {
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

export function describeModel(model: Model): string {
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
