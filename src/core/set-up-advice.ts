// What to run when the schema or a key is missing. `assay serve` makes both before it starts.

/** `process` is never read at run time: every bundler of the Worker inlines NODE_ENV. */
declare const process: { env: { NODE_ENV?: string } };

/** Only `wrangler dev` builds for "development", and there the advice to deploy would not help. */
const UNDER_WRANGLER_DEV = process.env.NODE_ENV === "development";

const LOCAL_ADVICE =
  "Stop this server and run `npm run dev`, which sets up the local database and keys, then starts Wrangler.";

export const SCHEMA_ADVICE = UNDER_WRANGLER_DEV
  ? LOCAL_ADVICE
  : "Run `npm run deploy`, which applies migrations.";

export function adviceForKey(name: string): string {
  return UNDER_WRANGLER_DEV
    ? LOCAL_ADVICE
    : `Set it: openssl rand -hex 32 | npx wrangler secret put ${name}`;
}
