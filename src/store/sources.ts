import { eq } from "drizzle-orm";
import { notFound } from "../core/errors.ts";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";
import { type SourceRow, sources } from "./tables/traffic.ts";

export function findSource(
  store: Store,
  by: "id" | "name",
  value: string,
): Promise<SourceRow | undefined> {
  return store.cached(`source ${by} ${value}`, () =>
    db(store).select().from(sources).where(eq(sources[by], value)).get(),
  );
}

export async function requireSource(store: Store, name: string): Promise<SourceRow> {
  const source = await findSource(store, "name", name);
  if (source) return source;
  throw notFound("source", name.slice(0, 100), "`assay sources list` shows what there is.");
}

export function traceSources(store: Store): Promise<SourceRow[]> {
  return store.cached("trace sources", () =>
    db(store).select().from(sources).where(eq(sources.kind, "otlp")),
  );
}
