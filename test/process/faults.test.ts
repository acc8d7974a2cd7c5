import { expect, it } from "vitest";
import { runUnderFaults } from "../support/faults/run.ts";

it("keeps its promises while the model and storage fail and the server is killed", async () => {
  const { broken, stored, archived, storageFaults } = await runUnderFaults({ seed: 1, kills: 2 });
  expect(broken).toEqual([]);
  expect(stored.Submitted).toBeGreaterThan(0);
  expect(archived).toBeGreaterThan(0);
  expect(storageFaults.before + storageFaults.after).toBeGreaterThan(0);
}, 240_000);
