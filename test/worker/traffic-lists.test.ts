import { expect, it } from "vitest";
import { listEvaluations } from "../../src/actions/evaluations/evaluations.ts";
import { notTrafficUnder } from "../../src/actions/evaluations/traffic.ts";
import { excerptsOf } from "../../src/actions/excerpts.ts";
import { listReleases } from "../../src/actions/statistics/releases.ts";
import { putPayload } from "../../src/store/payloads.ts";
import { archive } from "../support/archive.ts";
import { publishedKey, record } from "../support/history.ts";
import { times } from "../support/rubrics.ts";
import { context } from "../support/worker.ts";

it("lists the same traffic from D1 and from the archive, a page at a time", async () => {
  const rubric = await publishedKey();
  const kinds = [
    { subject: "first" },
    { purpose: "Test" },
    { status: "Withdrawn" },
    { subject: "failed", status: "Failed" },
    { purpose: "Experiment" },
    { subject: "sampled", purpose: "ProductionSampling" },
  ];
  await record(
    rubric,
    kinds.map((kind, at) => ({ accuracy: 1, daysAgo: 9 - Math.floor(at / 2), ...kind })),
  );
  const traffic = async () => {
    const found = [];
    for (let cursor; cursor !== null; ) {
      const query = { rubric, limit: 1, cursor, without: notTrafficUnder({ rubric }) };
      const page = await listEvaluations(context(), query);
      found.push(...page.items.map(({ subjectId }) => subjectId));
      cursor = page.nextCursor;
    }
    return found;
  };
  expect(await traffic()).toEqual(["sampled", "failed", "first"]);
  expect((await archive()).archived).toBe(kinds.length);
  expect(await traffic()).toEqual(["sampled", "failed", "first"]);
});

it("offers a release from before the newest thousand verdicts, and no key of ids", async () => {
  const rubric = await publishedKey();
  await record(rubric, [{ accuracy: 1, daysAgo: 3, metadata: { release: 1 } }]);
  for (let part = 0; part < 5; part++) {
    const tagged = (n) => ({ accuracy: 1, metadata: { release: 2, user: `${part}-${n}` } });
    await record(rubric, times(201, tagged));
  }
  expect(await listReleases(context(), rubric, {})).toEqual([
    { key: "release", values: ["2", "1"] },
  ]);
});

it("reads the words of a list's first fifty subjects, and no more", async () => {
  const rows = times(51, (n) => ({ subjectDigest: `digest-${n}` }));
  for (const { subjectDigest } of rows) await putPayload(context(), subjectDigest, { text: "Hi" });
  const excerpts = await excerptsOf(context(), rows);
  expect(rows.flatMap(excerpts)).toEqual(Array(50).fill("Hi"));
});
