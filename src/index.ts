import { DurableObject } from "cloudflare:workers";

export class Coordinator extends DurableObject {}
export class Relay extends DurableObject {}

export default {
  fetch: (): Response => Response.json({ status: "ok" }),
};
