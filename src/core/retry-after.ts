/** The wait that a reply asks for, in seconds or until a date. Undefined if it asks for none. */
export function retryAfterMs(headers: Pick<Headers, "get">): number | undefined {
  const stated = headers.get("retry-after") ?? "";
  const wait = /^[\d.]+$/.test(stated) ? Number(stated) * 1000 : Date.parse(stated) - Date.now();
  return wait >= 0 ? wait : undefined;
}
