import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { modelRubric, ruleRubric } from "../support/rubrics.ts";
import { api, ok, publish } from "../support/worker.ts";

const reweighted = (rubric) => ({
  ...rubric,
  criteria: rubric.criteria.map((node, index) => ({ ...node, weight: index + 2 })),
});
const codeOf = async (...call) => {
  const { status, body } = await api(...call);
  return `${status} ${body.error?.code}`;
};

describe("a new installation", () => {
  it("holds the shipped rubrics, Published", async () => {
    const { items } = await ok("GET", "/v1/rubrics");
    expect(items).toHaveLength(19);
    for (const item of items) expect(item).toMatchObject({ status: "Published", version: "1.0.0" });
    expect((await ok("GET", "/v1/rubrics/builtin:groundedness")).passThreshold).toBe(0.65);
  });

  it("adds nothing twice when a release changes the library", async () => {
    const counts = () =>
      env.DB.prepare(
        "SELECT (SELECT count(*) FROM rubric_versions), (SELECT count(*) FROM prompts)",
      ).raw();
    const before = await counts();
    await env.DB.exec("UPDATE installation SET library = 'older'");
    await Promise.all([
      ok("GET", "/v1/rubrics/query-answer"),
      ok("GET", "/v1/rubrics/query-answer"),
    ]);
    expect(await counts()).toEqual(before);
  });
});

describe("versions", () => {
  it("are numbered by what changed", async () => {
    const rubric = modelRubric();
    const reworded = { ...rubric, instructions: "Be fair." };
    const stricter = { ...reworded, passThreshold: 0.9 };
    const published = [];
    for (const next of [rubric, reworded, stricter, reweighted(stricter)]) {
      published.push(await publish(next));
    }
    expect(published.map(({ version, bump }) => `${version} ${bump}`)).toEqual([
      "1.0.0 Major",
      "1.0.1 Patch",
      "1.1.0 Minor",
      "2.0.0 Major",
    ]);
    const path = `/v1/rubrics/${rubric.key}`;
    const first = await ok("GET", `${path}/versions?limit=3`);
    const rest = await ok("GET", `${path}/versions?cursor=${first.nextCursor}`);
    expect([...first.items, ...rest.items]).toEqual(published.toReversed());
    expect(await ok("GET", `${path}/diff`)).toMatchObject({
      bump: "Major",
      from: { version: "1.1.0" },
    });
    expect((await ok("GET", `${path}/diff?from=1.0.0&to=1.0.1`)).changes).toEqual([
      { path: "rubric", property: "instructions", old: "", new: "Be fair.", bump: "Patch" },
    ]);
  });

  it("take a raised bump, and refuse a lowered one or no change", async () => {
    const rubric = modelRubric();
    const path = `/v1/rubrics/${(await publish(rubric)).key}/publish`;
    expect(await codeOf("POST", path)).toBe("409 no_draft");
    await ok("POST", "/v1/rubrics", rubric);
    expect(await codeOf("POST", path, { bump: "Major" })).toBe("409 nothing_to_publish");
    await ok("POST", "/v1/rubrics", { ...rubric, passThreshold: 0.1 });
    expect(await codeOf("POST", path, { bump: "Patch" })).toBe("400 bump_too_low");
    expect((await ok("POST", path, { bump: "Major" })).version).toBe("2.0.0");
  });

  it("come one from any number of concurrent publishes", async () => {
    const { id, key } = await ok("POST", "/v1/rubrics", modelRubric());
    const replies = await Promise.all(
      Array.from({ length: 6 }, () => api("POST", `/v1/rubrics/${id}/publish`)),
    );
    for (const { body } of replies)
      expect(body.version ?? body.error.code).toMatch(/^(1.0.0|no_draft)$/);
    expect((await ok("GET", `/v1/rubrics/${id}/versions`)).items).toHaveLength(1);
    const trail =
      "SELECT count(*) AS n FROM audit_events WHERE action = 'rubric.publish' AND target = ?";
    expect(await env.DB.prepare(trail).bind(key).first("n")).toBe(1);
  });

  it("are retired and brought back", async () => {
    const rubric = modelRubric();
    const path = `/v1/rubrics/${rubric.key}`;
    await publish(rubric);
    await publish(reweighted(rubric));
    expect(await ok("POST", `${path}/retire`)).toMatchObject({
      version: "2.0.0",
      status: "Retired",
    });
    expect((await ok("GET", path)).version).toBe("1.0.0");
    expect((await publish({ ...reweighted(rubric), passThreshold: 0.1 })).version).toBe("2.1.0");
    expect((await ok("POST", `${path}@2.0.0/publish`)).status).toBe("Published");
  });

  it.each([
    "UPDATE rubric_versions SET body = '{}' WHERE id = ?",
    "UPDATE rubric_versions SET minor = 7 WHERE id = ?",
    "UPDATE rubric_versions SET status = 'Draft' WHERE id = ?",
    "DELETE FROM rubric_versions WHERE id = ?",
  ])("are frozen in the database: %s", async (statement) => {
    const { versionId } = await publish(modelRubric());
    await expect(env.DB.prepare(statement).bind(versionId).run()).rejects.toThrow(
      /SQLITE_CONSTRAINT/,
    );
  });
});

describe("a draft", () => {
  it("is replaced, and what was judged against the old one can still be explained", async () => {
    const rubric = ruleRubric();
    const first = await ok("POST", "/v1/rubrics", rubric);
    expect((await ok("POST", "/v1/rubrics", rubric)).versionId).toBe(first.versionId);
    const request = { rubric: `${rubric.key}@draft`, subject: { output: "please" } };
    expect((await ok("POST", "/v1/evaluations", request)).rubric.versionId).toBe(first.versionId);

    await Promise.all(
      [0.1, 0.2, 0.3].map((passThreshold) =>
        ok("POST", "/v1/rubrics", { ...rubric, passThreshold }),
      ),
    );
    expect((await ok("GET", `/v1/rubrics/${rubric.key}/versions`)).items).toHaveLength(1);
    const old = `/v1/rubrics/${rubric.key}@${first.versionId}`;
    expect(await ok("GET", old)).toMatchObject({ status: "Discarded", passThreshold: 0.6 });
    expect(await codeOf("POST", `${old}/publish`)).toBe("409 draft_replaced");
    expect(await codeOf("GET", `/v1/rubrics/${rubric.key}`)).toBe("409 rubric_not_published");
  });

  it("can be made from a fetched version", async () => {
    const fetched = await ok("GET", `/v1/rubrics/${(await publish(modelRubric())).key}`);
    const next = await publish({ ...fetched, passThreshold: 0.9 });
    expect(next).toMatchObject({ id: fetched.id, version: "1.1.0" });
  });

  it("may be unfinished, and then is neither published nor judged against", async () => {
    const rubric = modelRubric({ passThreshold: 7, evaluator: "Determinstic" });
    const { problems } = await ok("POST", "/v1/rubrics", rubric);
    expect(problems.map(({ path }) => path)).toEqual(["passThreshold", "evaluator"]);
    expect(await ok("POST", "/v1/rubrics/validate", rubric)).toMatchObject({
      valid: false,
      problems,
    });
    const { body } = await api("POST", `/v1/rubrics/${rubric.key}/publish`);
    expect(body.error.problems).toEqual(problems);
    const request = { rubric: `${rubric.key}@draft`, subject: { output: "" } };
    expect(await codeOf("POST", "/v1/evaluations", request)).toBe("400 invalid_rubric");
    expect((await ok("DELETE", `/v1/rubrics/${rubric.key}/draft`)).status).toBe("Discarded");
  });
});

describe("a ref", () => {
  it("is an id, a key or a name, in that order", async () => {
    const one = await publish(modelRubric({ key: "first", name: "Q@A / tone" }));
    await publish(modelRubric({ key: "second", name: "first" }));
    for (const ref of [
      one.id,
      "first",
      "Q@A / tone",
      "Q@A / tone@1.0.0",
      `first@${one.versionId}`,
    ]) {
      expect((await ok("GET", `/v1/rubrics/${encodeURIComponent(ref)}`)).id).toBe(one.id);
    }
    expect(await codeOf("GET", `/v1/rubrics/second@${one.versionId}`)).toBe(
      "404 rubric_version_not_found",
    );
    expect((await api("GET", "/v1/rubrics/frist")).body.error.hint).toBe('Did you mean "first"?');
  });

  it("is refused when two rubrics have that name", async () => {
    await publish(modelRubric({ name: "Twin" }));
    await ok("GET", "/v1/rubrics/Twin");
    await publish(modelRubric({ name: "Twin" }));
    expect(await codeOf("GET", "/v1/rubrics/Twin")).toBe("409 rubric_ambiguous");
  });
});

it("scores the shorthand's answers, and refuses one off its scale", async () => {
  const rubric = { id: "flat", name: "Flat", criteria: [{ id: "clear", description: "Clear." }] };
  const scored = (value) =>
    api("POST", "/v1/score", { rubric, answers: [{ key: "clear", value }] });
  expect((await scored(4)).body).toMatchObject({ score: 0.8, outcome: "Passed" });
  expect((await scored(6)).status).toBe(400);
});

describe("a draft that says what it replaces", () => {
  const save = (instructions, replaces) =>
    api("POST", `/v1/rubrics?replaces=${replaces}`, modelRubric({ key: "edited", instructions }));

  it("is saved for one of two editors, and refused once another is published", async () => {
    const { versionId } = await publish(modelRubric({ key: "edited" }));
    const both = await Promise.all([save("One", versionId), save("Two", versionId)]);
    expect(both.map(({ status }) => status).sort()).toEqual([201, 409]);
    const kept = both[0].status === 201 ? "One" : "Two";
    expect((await ok("GET", "/v1/rubrics/edited@draft")).instructions).toBe(kept);
    await ok("POST", "/v1/rubrics/edited/publish", {});
    expect((await save("Three", versionId)).body.error.code).toBe("draft_changed");
  });
});

describe("a draft's new name", () => {
  const listedName = async () =>
    (await ok("GET", "/v1/rubrics")).items.find(({ key }) => key === "named").name;
  const draft = (name) => ok("POST", "/v1/rubrics", modelRubric({ key: "named", name }));

  it("is the rubric's only until it has a version, and then once it is published", async () => {
    await draft("Typo");
    await draft("First");
    expect(await listedName()).toBe("First");
    await ok("POST", "/v1/rubrics/named/publish", {});
    expect([(await draft("Second")).name, await listedName()]).toEqual(["Second", "First"]);
    await ok("DELETE", "/v1/rubrics/named/draft");
    expect([await listedName(), (await ok("GET", "/v1/rubrics/First")).key]).toEqual([
      "First",
      "named",
    ]);
    await draft("Third");
    expect((await api("POST", "/v1/rubrics/named/publish", {})).body.error.hint).toContain("Patch");
    expect(await ok("POST", "/v1/rubrics/named/publish", { bump: "Patch" })).toMatchObject({
      name: "Third",
      version: "1.0.1",
    });
    expect(await listedName()).toBe("Third");
  });
});
