import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, it, onTestFinished } from "vitest";
import { checkout, runCli, scratchFolder } from "../support/cli.ts";
import { moveServer, readPacked, unpackFolder } from "../support/releases.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/stock.ts";

const release = join(checkout, "test/fixtures/0.1.0");

/** Gives the erased evaluation what 0.1.0 left in one, and has the stored test erased as it did. */
function addLeftovers(data) {
  const file = readdirSync(data, { recursive: true }).find((path) =>
    /D1Database.*[0-9a-f]{64}\.sqlite$/.test(path),
  );
  const database = new DatabaseSync(join(data, file));
  const frozen = database.prepare(
    "SELECT sql FROM sqlite_master WHERE name = 'evaluations_frozen'",
  );
  const { sql } = frozen.get();
  database.exec(`DROP TRIGGER evaluations_frozen;
    UPDATE evaluations SET context_id = 'left-context', idempotency_key = 'admin:left-key',
      metadata = '{"team":"shop","email":"left-email"}' WHERE subject_id = 'cy';
    INSERT INTO evaluation_tags SELECT 'email', 'left-email', id FROM evaluations WHERE subject_id = 'cy';
    ${sql};
    UPDATE erasures SET due_at = NULL;
    DELETE FROM subjects WHERE type = 'stored-test';
    INSERT INTO erasures (id, scope, cursor, created_at, finished_at)
    SELECT id, '{"kind":"subject","subjectType":"stored-test","subjectId":"greets"}', '~',
      created_at, created_at FROM runs`);
  database.close();
}

it("finishes what 0.1.0 had erased, once an admin has had time to list safe keys", async () => {
  const data = unpackFolder(join(release, "data.json.gz"));
  const model = await startScriptedModel();
  onTestFinished(model.close);
  model.script("judge", [{}]);
  moveServer(data, readPacked(join(release, "record.json.gz")).modelUrl, model.url);
  addLeftovers(data);
  const server = await startServer({ data });
  onTestFinished(server.stop);
  const assay = (...words) => runCli(words, { server });
  const first = async (query) =>
    (await server.api("GET", `/v1/evaluations?${query}`)).body.items[0];

  await server.api("PUT", "/v1/subjects/ticket/new", { text: "A write wakes the eraser." });
  expect((await first("subjectId=cy")).metadata.email).toBe("left-email");
  const { body: erasures } = await server.api("GET", "/v1/erasures");
  expect(erasures.items.find(({ scope }) => scope.kind === "leftovers")).toMatchObject({
    status: "Running",
  });

  await assay("retention", "set", "--safe-metadata", "team");
  expect((await assay("retention", "run")).code).toBe(0);
  const { metadata, contextId } = await first("subjectId=cy");
  expect([metadata, contextId]).toEqual([{ team: "shop" }, null]);
  await until(async () => (await first("purpose=Test")).erasedAt);
  expect((await first("subjectType=ticket")).erasedAt).toBeNull();

  const file = join(scratchFolder({}), "all.jsonl");
  await until(async () => (await assay("export", "--force", file)).code === 0);
  expect(readFileSync(file, "utf8")).toContain("shop");
  expect(readFileSync(file, "utf8")).not.toMatch(/left-(context|key|email)/);
});
