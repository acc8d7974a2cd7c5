import type { Content } from "./content.ts";

/** Turns the stored records of one subject type into what a judge is shown. */
export interface ContentProvider {
  /** Matched ignoring case, spaces, hyphens and underscores. */
  type: string;
  /** The fields that it reads, named to whoever sends a record with none of them. */
  reads: string;
  shape(record: Record<string, unknown>): Content;
}
