import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { checkout, runCli, scratchFolder } from "../support/cli.ts";
import { livingProcesses } from "../support/processes.ts";
import { startServer } from "../support/server.ts";

const bin = join(checkout, "bin/assay.js");

/** From an empty folder, as on a first start. */
async function serve(options) {
  const server = await startServer({ data: scratchFolder(), ...options });
  onTestFinished(() => server.stop());
  return server;
}

/** The living processes of the group that `leader` began. */
function processGroup(leader) {
  return livingProcesses().flatMap(({ group, command }) => (group === leader ? [command] : []));
}

describe("assay serve", () => {
  it("logs nothing but its own JSON lines", async () => {
    const server = await serve();
    await server.api("GET", "/v1/rubrics");
    await server.stop();
    for (const line of server.log().trim().split("\n")) expect(line).toMatch(/^\{"event":/);
  });

  it.each([
    ["Ctrl-C", (pid) => process.kill(-pid, "SIGINT")],
    ["kill -9 of the command alone", (pid) => process.kill(pid, "SIGKILL")],
  ])("leaves no process behind after %s", async (_, interrupt) => {
    const server = await serve({ bin });
    expect((await fetch(`${server.url}/health`)).status).toBe(200);
    expect(processGroup(server.pid).join()).toContain("workerd");
    interrupt(server.pid);
    await expect.poll(() => processGroup(server.pid), { timeout: 30_000 }).toEqual([]);
  });

  it("keeps its admin key, private, and refuses a second server on the folder", async () => {
    const first = await serve();
    const keyFile = join(first.data, "admin-key");
    expect(readFileSync(keyFile, "utf8").trim()).toBe(first.key);
    expect(statSync(keyFile).mode & 0o077).toBe(0);

    const second = await runCli(["serve", "--port", "0", "--data", first.data]);
    expect(second.code).toBe(2);
    expect(second.stderr).toContain(`already being served at ${first.url}`);

    await first.stop();
    expect(existsSync(join(first.data, "server.json"))).toBe(false);
    expect((await serve({ data: first.data })).key).toBe(first.key);
  });

  it("names a port that is taken", async () => {
    const other = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => other.close());
    await once(other, "listening");
    const { port } = other.address();
    const { code, stderr } = await runCli(["serve", "--port", port, "--data", scratchFolder()]);
    expect(code).toBe(2);
    expect(stderr).toContain(`Port ${port} is already in use`);
    expect(stderr).toContain("--port");
  });
});
