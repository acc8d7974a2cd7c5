import { Webhook } from "standardwebhooks";
import { parse } from "yaml";
import { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { DAY_MS } from "../../core/periods.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { usageError } from "../errors.ts";
import type { LogLine } from "../local/runtime.ts";
import { startLocalServer } from "../local/server.ts";
import { progressBar } from "../terminal/progress.ts";
import clock from "./clock.demo.js";
import { DAYS, liveAMonth } from "./history.ts";
import supportReply from "./support-reply.yaml";
import ticketTriage from "./ticket-triage.yaml";
import { RELEASES, ticket } from "./tickets.ts";

async function publish(client: AssayClient, rubric: Rubric): Promise<void> {
  await client.request("POST", "/v1/rubrics", { body: rubric });
  await client.request("POST", route`/v1/rubrics/${rubric.key ?? ""}/publish`);
}

/** Puts the sample data into a new data folder, all of it through the API. */
export async function fillDemo(folder: string, log: LogLine): Promise<void> {
  const server = await startLocalServer(folder, 0, log, { wrapper: clock });
  if (!server) throw usageError("Another process is filling this demo.");
  let behindMs = DAYS * DAY_MS;
  const client = new AssayClient({
    url: server.url,
    apiKey: server.settings.ASSAY_ADMIN_KEY,
    fetch(url, init) {
      const headers = new Headers(init.headers);
      headers.set("Demo-Behind-Ms", String(behindMs));
      return fetch(url, { ...init, headers });
    },
  });
  const progress = progressBar(DAYS);
  try {
    const rubric: Rubric = parse(supportReply);
    await publish(client, { ...rubric, passThreshold: 0.7, instructions: "Sample data." });
    await publish(client, rubric);
    await publish(client, parse(ticketTriage));
    await liveAMonth(client, (daysAgo) => {
      behindMs = daysAgo * DAY_MS;
      progress.update(DAYS - daysAgo);
    });
    await connectIntegrations(client);
    await client.request("POST", "/v1/keys", {
      body: { name: "Sample reviewer", scopes: ["review"] },
    });
  } finally {
    progress.stop();
    await server.stop();
  }
}

const newSecret = (): string =>
  `whsec_${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64")}`;

/** A source with a few deliveries, one of them faulty, and a sink that is paused. */
async function connectIntegrations(client: AssayClient): Promise<void> {
  const secret = newSecret();
  const source = { name: "helpdesk", kind: "standard", secret, rubric: "support-reply" };
  await client.request("POST", "/v1/sources", { body: source });
  for (const number of [901, 902, 903, 904]) {
    const { id, input, reply } = ticket(number, RELEASES.later);
    const data = number === 903 ? { id, input } : { id, input, output: reply };
    const body = { type: "reply.sent", data };
    const sentAt = new Date();
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign(id, sentAt, JSON.stringify(body)),
    };
    await client.request("POST", "/v1/hooks/helpdesk", { body, headers });
  }
  const sink = { name: "team-alerts", kind: "webhook", url: "https://alerts.example/assay" };
  await client.request("POST", "/v1/sinks", {
    body: { ...sink, secret: newSecret(), enabled: false },
  });
}
