import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { LATEST_MIGRATION } from "../../src/store/probes.ts";
import { checkout, runCli } from "../support/cli.ts";
import { migrationHashes, moveServer, readPacked, unpackFolder } from "../support/releases.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/stock.ts";

const fixtures = join(checkout, "test/fixtures");

/** A fixture's claim on a task runs out like any other. */
function asOfNow(task) {
  const lapsed = Date.parse(task.claimedUntil) < Date.now();
  return lapsed ? { ...task, status: "Open", reviewer: null, claimedUntil: null } : task;
}

it("asks for the last migration there is", () => {
  expect(LATEST_MIGRATION).toBe(Object.keys(migrationHashes()).at(-1));
});

/** Figures are worked out when read, and a release counted all of these populations together. */
async function expectAllCounted(server, path, { count, failed }) {
  let total = 0;
  for (const query of ["", "?purpose=Test", "?evaluator=Human"]) {
    const { body } = await server.api("GET", path + query);
    total += body.count + body.failed + body.repeats;
  }
  expect(total, path).toBe(count + failed);
}

describe.each(readdirSync(fixtures).filter((name) => /^\d+\.\d+\./.test(name)))(
  "what release %s stored",
  (version) => {
    const release = join(fixtures, version);
    const { migrations, pendingId, modelUrl, replies } = readPacked(
      join(release, "record.json.gz"),
    );

    /** A reply may gain fields, and may lose none. */
    async function expectWhole(server, movedTo = modelUrl) {
      const expected = JSON.parse(JSON.stringify(replies).replaceAll(modelUrl, movedTo));
      for (const [path, reply] of Object.entries(expected)) {
        const { status, body } = await server.api("GET", path);
        if (path === "/v1/evaluations")
          body.items = body.items.filter(({ id }) => id !== pendingId);
        // Retention has run again, if the fixture is from an earlier day.
        if (path === "/v1/erasures")
          body.items = body.items.filter(({ id }) => reply.items.some((item) => item.id === id));
        if (path === "/v1/tasks") reply.items = reply.items.map(asOfNow);
        if (typeof reply === "number") expect(status, path).toBe(reply);
        else if (path.endsWith("/stats")) await expectAllCounted(server, path, reply);
        else expect(body, path).toMatchObject(reply);
      }
    }

    it("has its migrations unedited", () => {
      expect(migrationHashes()).toMatchObject(migrations);
    });

    it("opens whole as a data folder, and its pending job is finished", async () => {
      const data = unpackFolder(join(release, "data.json.gz"));
      const model = await startScriptedModel();
      onTestFinished(model.close);
      model.script("judge", [{}]);
      moveServer(data, modelUrl, model.url);
      const server = await startServer({ data });
      onTestFinished(server.stop);
      await expectWhole(server, model.url);
      const pending = async () => (await server.api("GET", `/v1/evaluations/${pendingId}`)).body;
      await until(async () => (await pending()).status !== "Pending");
      expect(await pending()).toMatchObject({ status: "Submitted" });
    });

    it("imports whole as an export", async () => {
      const server = await startServer();
      onTestFinished(server.stop);
      const { code, stderr } = await runCli(["import", join(release, "export.jsonl.gz")], {
        server,
      });
      expect(code, stderr).toBe(0);
      await expectWhole(server);
    });
  },
);
