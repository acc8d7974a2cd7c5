import { AssayError } from "./errors.ts";

function refusal(message: string, hint: string): AssayError {
  return new AssayError(503, { code: "storage_full", message, hint });
}

export function diskFull(): AssayError {
  return refusal("The disk is full.", "Free some space, then try again. What was stored is kept.");
}

/** Anchored, since the error that drizzle wraps around D1's quotes the query's parameters. */
const SIGNS: [RegExp, () => AssayError][] = [
  [
    /^(D1_ERROR: )?Exceeded maximum DB size/,
    () =>
      refusal(
        "The D1 database has reached its size limit: 500 MB on the Free plan, and 10 GB on Paid.",
        "See what it holds with GET /v1/storage, then archive or remove old evaluations with `assay retention`.",
      ),
  ],
  [
    /^(D1_ERROR: )?Your account has exceeded D1's maximum account storage limit/,
    () =>
      refusal(
        "The Cloudflare account has reached its limit on D1 storage.",
        "Delete a database that is not used, or remove old evaluations with `assay retention`.",
      ),
  ],
  [/^((D1_ERROR: )?database or disk is full|ENOSPC:|EDQUOT:)/, diskFull],
];

/** The refusal for an error that says, itself or in a cause, that storage is full. */
export function fullStorageIn(error: unknown): AssayError | undefined {
  if (!(error instanceof Error)) return undefined;
  return SIGNS.find(([sign]) => sign.test(error.message))?.[1]() ?? fullStorageIn(error.cause);
}
