/** One JSON line. Fields must hold no key, SQL parameter or subject text. */
export function log(event: string, fields: Record<string, unknown> = {}): void {
  console.log(JSON.stringify({ event, ...fields }));
}

/** Logs where an error arose. A message can quote data, so only the database's own are logged. */
export function logError(
  event: string,
  error: unknown,
  fields: Record<string, unknown> = {},
): void {
  const root = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const details = root instanceof Error && {
    error: root.name,
    message: /^D1_|SQLITE_/.test(root.message) ? root.message : undefined,
    at: root.stack
      ?.replace(root.message, "")
      .match(/(?<=^\s+at ).+/gm)
      ?.slice(0, 5),
  };
  console.error(JSON.stringify({ event, ...fields, ...details }));
}
