import { Webhook } from "standardwebhooks";
import type { AssayClient } from "../../client/client.ts";
import { RELEASES, ticket } from "./tickets.ts";

const newSecret = (): string =>
  `whsec_${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64")}`;

/** A source with a few deliveries, one of them faulty, and a sink that is paused. */
export async function connectIntegrations(client: AssayClient): Promise<void> {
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
