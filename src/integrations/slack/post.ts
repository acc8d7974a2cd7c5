import { postJson, type Receiver } from "../outbound.ts";
import type { Credentials } from "../secrets.ts";
import { type Note, payloadOf } from "./blocks.ts";

const NEW_ADDRESS = "Make a new incoming webhook, and give the sink its address.";
const FORBIDDEN = "The workspace does not let this webhook post. Ask a Slack admin.";
const MALFORMED = "It could not read the message. Check that the address is an incoming webhook's.";

/** Slack's refusals are one word of plain text. */
const REFUSALS: Record<string, string> = {
  no_service: `The webhook has been removed or disabled. ${NEW_ADDRESS}`,
  no_team: `The address names no workspace. ${NEW_ADDRESS}`,
  invalid_token: `The address is wrong or has been revoked. ${NEW_ADDRESS}`,
  channel_not_found: `The channel no longer exists. ${NEW_ADDRESS}`,
  channel_is_archived: `The channel is archived. ${NEW_ADDRESS}`,
  action_prohibited: FORBIDDEN,
  invalid_payload: MALFORMED,
  invalid_blocks: MALFORMED,
};

const SLACK: Receiver = {
  name: "Slack",
  explain(body) {
    const word = body.trim();
    return Object.hasOwn(REFUSALS, word) ? `(${word}) ${REFUSALS[word]}` : undefined;
  },
};

/** The sink's secret is the address of its incoming webhook. */
export function postToSlack({ secret: url = "" }: Credentials, notes: Note[]): Promise<void> {
  return postJson(url, JSON.stringify(payloadOf(notes)), {}, SLACK);
}
