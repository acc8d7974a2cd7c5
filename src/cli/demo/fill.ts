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
import { connectIntegrations } from "./integrations.ts";
import supportReply from "./support-reply.yaml";
import ticketTriage from "./ticket-triage.yaml";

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
