import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { MOST_ITEMS_COUNTED } from "../../src/actions/batch-endings.ts";
import { ruleRubric } from "../support/rubrics.ts";
import { signedIn } from "../support/uploads.ts";
import { eventually, ok, publish } from "../support/worker.ts";

const browser = await signedIn();
const { key: rubric } = await publish(ruleRubric());

async function judged(outputs) {
  const items = outputs.map((output) => (output ? { subject: { output } } : { error: "Down" }));
  const { id } = await ok("POST", "/v1/batches", { rubric, items });
  await eventually(`/v1/batches/${id}`, { status: "Done" });
  return id;
}
const wordsAt = async (path, as = browser) =>
  (await as.get(path)).body.replace(/(<[^>]*>|\s)+/g, " ");

describe("how a batch ended", () => {
  it("is on its page and in the list", async () => {
    const id = await judged(["Do please", "No", "Never", "Go", null]);
    expect(await wordsAt(`/batches/${id}`)).toContain(
      "Passed 1 Did not pass 3 See which Could not judge 1 See why",
    );
    expect(await wordsAt("/batches?limit=1")).toMatch(
      /Judged Passed Did not pass Could not judge .* 4 of 5 1 of 5 3 1 /,
    );
    const { items } = await ok("GET", `/v1/batches/${id}/results`);
    await ok("POST", `/v1/evaluations/${items[1].id}/withdraw`, {});
    expect(await wordsAt(`/batches/${id}`)).toMatch(/Did not pass 2 .* Withdrawn 1/);
  });

  it.each([2, MOST_ITEMS_COUNTED + 1])(
    "is not counted in part, as of %i verdicts of which one is at hand",
    async (size) => {
      const id = await judged(["No"]);
      await env.DB.prepare(
        "UPDATE batches SET total = ?1, received = ?1, submitted = ?1 WHERE id = ?2",
      )
        .bind(size, id)
        .run();
      const words = await wordsAt(`/batches/${id}`);
      expect(words).toContain(
        `Judged ${size.toLocaleString("en-US")} See what did not pass Could not judge 0`,
      );
    },
  );

  it("is kept from someone who is reviewing one of its subjects", async () => {
    const id = await judged(["Hidden"]);
    const { key } = await ok("POST", "/v1/keys", { name: "bob", scopes: ["read", "review"] });
    await ok("POST", "/v1/tasks", { rubric, subject: { output: "Hidden" }, assignee: "bob" });
    const bob = await signedIn(key);
    expect(await wordsAt(`/batches/${id}`, bob)).toContain("Judged 1 See what");
    expect(await wordsAt("/batches?limit=1", bob)).toContain("1 of 1 – – 0");
  });
});
