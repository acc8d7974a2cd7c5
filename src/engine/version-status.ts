import { and, eq } from "drizzle-orm";
import type { VersionSummary } from "../api/rubrics.ts";
import { AssayError } from "../core/errors.ts";
import { audited } from "../store/audit.ts";
import {
  findVersion,
  numberOf,
  type RubricRow,
  summaryOf,
  type VersionRow,
} from "../store/rubrics.ts";
import { rubricVersions } from "../store/tables/library.ts";
import type { Context } from "./context.ts";

const VERBS = { Published: "publish", Retired: "retire", Discarded: "discard" } as const;

/** Changes a version's status. Of two requests to make the same change, both get the one result. */
export async function moveVersion(
  ctx: Context,
  rubric: RubricRow,
  version: VersionRow,
  change: Partial<VersionRow> & { status: keyof typeof VERBS },
): Promise<VersionSummary> {
  if (version.status === change.status) return summaryOf(rubric, version);
  // A discarded draft is compared with nothing, so it must not be revived by its id.
  if (version.status !== "Discarded") {
    const unmoved = and(
      eq(rubricVersions.id, version.id),
      eq(rubricVersions.status, version.status),
    );
    const details = { versionId: version.id, version: numberOf({ ...version, ...change }) };
    await ctx.transact([
      ctx.db.update(rubricVersions).set(change).where(unmoved),
      audited(ctx, `rubric.${VERBS[change.status]}`, rubric.key, details, { onlyIfChanged: true }),
    ]);
    ctx.changed();
  }
  const moved = await findVersion(ctx, version.id);
  if (moved?.status === change.status) return summaryOf(rubric, moved);
  throw new AssayError(409, {
    code: "draft_replaced",
    message: `That draft of "${rubric.key}" is no longer the open one.`,
    hint: "Look at the rubric as it is now, and try again.",
  });
}
