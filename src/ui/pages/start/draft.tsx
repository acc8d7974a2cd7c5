import type { FC } from "hono/jsx";
import { saveDraft } from "../../../actions/rubrics.ts";
import { AssayError } from "../../../core/errors.ts";
import type { Context } from "../../../engine/context.ts";
import type { Http } from "../../../http/route.ts";
import { Submit } from "../../components/fields.tsx";
import { goTo, withQuery } from "../../page.tsx";

export const SaveDraft: FC = () => (
  <div class="row">
    <Submit>Save as a draft and edit it</Submit>
    <span class="note">Nothing is judged by it until you publish it.</span>
  </div>
);

/** Saves a draft under a key that no rubric has, and goes on to the editor. */
export async function saveAsNew(ctx: Context, http: Http, rubric: object): Promise<Response> {
  const { key } = await saveDraft(ctx, rubric, { replaces: "" }).catch((error: unknown) => {
    if (!(error instanceof AssayError) || error.details.code !== "draft_changed") throw error;
    throw new AssayError(409, {
      code: "rubric_key_taken",
      message: "Another rubric has that name.",
      hint: "Give this one a different name.",
    });
  });
  return goTo(http, withQuery("/editor", { rubric: key }), "saved");
}
