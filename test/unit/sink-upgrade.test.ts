import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, it } from "vitest";

const MIGRATIONS = new URL("../../migrations/", import.meta.url);

// busy-upgrade.test.ts has a server send such deliveries.
it("a sink from before alerts keeps its settings and its backlog, and gets no more than it did", () => {
  const database = new DatabaseSync(":memory:");
  const names = readdirSync(MIGRATIONS).sort();
  const apply = (some) => {
    for (const name of some) database.exec(readFileSync(new URL(name, MIGRATIONS), "utf8"));
  };
  const rows = (table) => database.prepare(`SELECT * FROM ${table}`).all();
  apply(names.filter((name) => name < "0018"));
  database.exec(`
    INSERT INTO sinks (id, name, kind, enabled, config, secrets, created_at, updated_at) VALUES
      ('all', 'all', 'webhook', 1, '{"url":"https://a.example"}', 'sealed', 'then', 'then'),
      ('drift', 'drift', 'webhook', 1, '{"events":["drift.found"]}', 'sealed', 'then', 'then');
    INSERT INTO sink_events VALUES ('evaluation.submitted', 'old', 'tone', '{}', true, NULL)`);
  const before = [rows("sinks"), rows("sink_deliveries")].map((all) =>
    all.map((row) => ({ ...row })),
  );

  apply(names.filter((name) => name >= "0018"));
  expect([rows("sinks"), rows("sink_deliveries")]).toMatchObject(before);
  database.exec(`INSERT INTO sink_events VALUES
    ('evaluation.submitted', 'good', 'tone', '{}', true, 'passed', NULL),
    ('evaluation.submitted', 'bad', 'tone', '{}', true, 'failure', NULL)`);
  expect(
    rows("sink_deliveries").map(({ sink_id, about, status }) => `${sink_id} ${about} ${status}`),
  ).toEqual(["all old Pending", "all good Pending", "all bad Pending"]);
  expect(rows("alert_marks")).toEqual([]);
});
