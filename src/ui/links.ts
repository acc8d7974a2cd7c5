type Query = Record<string, string | number | null | undefined>;

/** A path whose values are escaped: at`/rubrics/${key}`. */
export function at(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** The address with these parameters set, and those given as null or undefined taken away. */
export function withQuery(address: string | URL, query: Query): string {
  const { pathname, searchParams } = new URL(address, "http://page");
  for (const [name, value] of Object.entries(query)) {
    if (value == null) searchParams.delete(name);
    else searchParams.set(name, String(value));
  }
  return searchParams.size > 0 ? `${pathname}?${searchParams}` : pathname;
}
