import { Webhook } from "standardwebhooks";
import { postJson } from "../outbound.ts";
import { checkStandardSecret } from "../sources/signatures.ts";
import type { SinkKind } from "./contract.ts";

/** A Standard Webhooks message. */
export const webhook: SinkKind = {
  options: ["url", "events"],
  required: ["url"],
  checkSecret: checkStandardSecret,

  requests({ id, ...message }, { url = "", secret, previousSecret }) {
    const body = JSON.stringify(message);
    const sentAt = new Date();
    const signatures = [secret, previousSecret].flatMap((one) =>
      one ? new Webhook(one).sign(id, sentAt, body) : [],
    );
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
      "webhook-signature": signatures.join(" "),
    };
    return [() => postJson(url, body, headers)];
  },
};
