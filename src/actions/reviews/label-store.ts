import pLimit from "p-limit";
import { LabelImport } from "../../api/reviews.ts";
import { AssayError } from "../../core/errors.ts";
import { parseOrRefuse } from "../../core/shapes.ts";
import type { Context } from "../../engine/context.ts";
import type { LabelStore } from "../../files/labels/import.ts";
import { subjectDigestsOf } from "../../store/history/subjects.ts";
import { READS_AT_ONCE } from "../../store/many-payloads.ts";
import { getPayload } from "../../store/payloads.ts";
import { importLabels } from "./reviews.ts";

/** For importing a sheet inside the Worker. It reaches what the caller's key would over HTTP. */
export function labelStoreOf(ctx: Context): LabelStore {
  return {
    async eachStored(type, ids, visit) {
      const names = ids.map((id) => ({ type, id }));
      const digestOf = await subjectDigestsOf(ctx, ctx.caller, names);
      await pLimit(READS_AT_ONCE).map(names, async (name) => {
        const digest = digestOf(name);
        const content = digest && (await getPayload(ctx, digest));
        if (content) visit(name.id, content);
      });
    },
    async send(request) {
      try {
        return await importLabels(ctx, parseOrRefuse(LabelImport, request, "The labels"));
      } catch (error) {
        if (error instanceof AssayError && error.details.problems?.length)
          return error.details.problems;
        throw error;
      }
    },
  };
}
