// A Worker is not told its own address, and a courier has no request to read one from. So a sink
// keeps the address at which an admin last saved it.

import type { Context } from "../../engine/context.ts";
import { type Links, linksUnder } from "../../integrations/links.ts";
import type { SinkRow } from "../../store/sinks.ts";

/** In a kept origin: whichever port `assay serve` listens on when a link is made. */
const OWN_PORT = "0";

export async function originToKeep(ctx: Context, address: string): Promise<string> {
  const url = new URL(address);
  if (url.port !== "" && Number(url.port) === (await ctx.localPort())) url.port = OWN_PORT;
  return url.origin;
}

export async function linkBaseOf(ctx: Context, { config, origin }: SinkRow): Promise<string> {
  // Only a sink from before links has no origin, and it is saved again before it gets an alert.
  const url = new URL(config.linkBase ?? origin ?? `http://127.0.0.1:${OWN_PORT}`);
  if (url.port === OWN_PORT) url.port = String((await ctx.localPort()) ?? "");
  return url.origin;
}

export async function linksOf(ctx: Context, sink: SinkRow): Promise<Links> {
  return linksUnder(await linkBaseOf(ctx, sink), sink.config.sources);
}
