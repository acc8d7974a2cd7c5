import { type PublishRequest, type RubricVersion, VersionSummary } from "../../api/rubrics.ts";
import type { AssayClient } from "../../client/client.ts";
import { ConflictError, NotFoundError } from "../../client/errors.ts";
import { diffRubrics } from "../../rubric/diff.ts";
import { rubricKey } from "../../rubric/names.ts";
import type { Rubric } from "../../rubric/schema.ts";

export type Publication = VersionSummary & { alreadyPublished?: true };

/** The latest Published version under the rubric's own key. */
async function publishedAs(
  client: AssayClient,
  rubric: Rubric,
): Promise<RubricVersion | undefined> {
  const key = rubricKey(rubric);
  try {
    const version = await client.rubrics.get(key);
    // A ref also matches the name of some other rubric.
    return version.key === key && version.status === "Published" ? version : undefined;
  } catch (error) {
    if (error instanceof NotFoundError || error instanceof ConflictError) return undefined;
    throw error;
  }
}

/** Publishes a file's rubric. An unchanged one touches nothing, not even an open draft. */
export async function publishRubric(
  client: AssayClient,
  rubric: Rubric,
  request: PublishRequest,
): Promise<Publication> {
  const unchanged = async (): Promise<Publication | undefined> => {
    const latest = await publishedAs(client, rubric);
    if (!latest || diffRubrics(latest, rubric).bump !== "None") return undefined;
    return { ...VersionSummary.parse(latest), bump: "None", alreadyPublished: true };
  };
  const publish = async (): Promise<Publication> => {
    const { id, versionId } = await client.rubrics.create(rubric);
    return client.rubrics.publish(`${id}@${versionId}`, request);
  };
  try {
    return (await unchanged()) ?? (await publish());
  } catch (error) {
    // Two runs of one pipeline may race to publish the same file.
    const published = error instanceof ConflictError && (await unchanged());
    if (!published) throw error;
    return published;
  }
}
