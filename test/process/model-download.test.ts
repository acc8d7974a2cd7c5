// Fetching a model and llama.cpp, from stand-ins for the hub and for GitHub.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { installRelease } from "../../src/cli/local/model/install.ts";
import { makeOnce, requireDisk } from "../../src/cli/local/model/machine.ts";
import { fromDisk, fromHub } from "../../src/cli/local/model/prepare.ts";
import { scratchFolder } from "../support/cli.ts";
import { tinyModel } from "../support/tiny-model.ts";

const quiet = () => {};
const fetched = async (model) => readFileSync(await fromHub(model, quiet), "utf8");
const refusal = (promise) =>
  promise.then(expect.unreachable, ({ details }) => `${details.message} ${details.hint}`);

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith("HF_")) vi.stubEnv(name, "");
  vi.stubEnv("HF_HOME", scratchFolder());
});
afterEach(() => vi.unstubAllEnvs());

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves `files` as any repository. `intercept` may answer a download, and then returns true. */
async function startHub(files, { intercept, listed } = {}) {
  const listing = Object.entries(files).map(([path, content]) => {
    const size = Buffer.byteLength(content);
    const oid = path.endsWith(".json") ? hash("sha1", `blob ${size}\0${content}`) : "pointer";
    const lfs = oid === "pointer" ? { oid: hash("sha256", content) } : undefined;
    return { type: "file", path, size, oid, lfs, ...listed };
  });
  const downloads = [];
  const url = await listen(({ url, headers }, response) => {
    const [, path] = url.split("/resolve/main/");
    if (!path) return response.end(JSON.stringify(listing));
    downloads.push({ path, ...headers });
    if (intercept?.(response, downloads.length)) return;
    const from = Number(/\d+/.exec(headers.range ?? "0")[0]);
    response.writeHead(from ? 206 : 200).end(Buffer.from(files[path]).subarray(from));
  });
  vi.stubEnv("HF_ENDPOINT", url);
  return downloads;
}

describe("a download", () => {
  const files = { "m.gguf": "0123456789" };
  const firstHalf = (response, then) => {
    response.writeHead(200, { "Content-Length": 10 }).write("01234", () => setTimeout(then, 200));
    return true;
  };

  it("happens once, and a later start needs no hub", async () => {
    const downloads = await startHub(files);
    expect(await fetched("a/b")).toBe("0123456789");
    vi.stubEnv("HF_HUB_OFFLINE", "1");
    expect(await fetched("a/b")).toBe("0123456789");
    expect(downloads).toHaveLength(1);
    expect(await refusal(fromHub("a/other", quiet))).toContain("HF_HUB_OFFLINE");
  });

  it.each([
    ["breaks", (response) => response.destroy()],
    ["goes silent", quiet],
  ])("resumes when the connection %s", async (_, fault) => {
    vi.stubEnv("HF_HUB_DOWNLOAD_TIMEOUT", "2");
    const intercept = (response, nth) => nth === 1 && firstHalf(response, () => fault(response));
    const downloads = await startHub(files, { intercept });
    expect(await fetched("a/b")).toBe("0123456789");
    expect(downloads.map(({ range }) => range)).toEqual([undefined, "bytes=5-"]);
  });

  it("resumes at the next start after an outage", async () => {
    const intercept = (response, nth) =>
      nth === 1 ? firstHalf(response, () => response.destroy()) : response.writeHead(503).end();
    await startHub(files, { intercept });
    expect(await refusal(fromHub("a/b", quiet))).toMatch(/answered 503.*which resumes/);
    const downloads = await startHub(files);
    expect(await fetched("a/b")).toBe("0123456789");
    expect(downloads).toMatchObject([{ range: "bytes=5-" }]);
  });

  it("starts afresh from a server that ignores ranges", async () => {
    const intercept = (response, nth) =>
      nth === 1 ? firstHalf(response, () => response.destroy()) : response.end("0123456789");
    await startHub(files, { intercept });
    expect(await fetched("a/b")).toBe("0123456789");
  });

  it.each(["0123456780", "0123456789 and more"])("is not kept if it reads %s", async (wrong) => {
    await startHub(files, { intercept: (response, nth) => nth === 1 && response.end(wrong) });
    expect(await refusal(fromHub("a/b", quiet))).toContain("checksum");
    expect(await fetched("a/b")).toBe("0123456789");
  });

  it("carries the saved token, or HF_TOKEN before it", async () => {
    const downloads = await startHub(files);
    writeFileSync(join(process.env.HF_HOME, "token"), "saved\n");
    await fetched("a/b");
    vi.stubEnv("HF_TOKEN", "given");
    await fetched("a/c");
    expect(downloads.map((one) => one.authorization)).toEqual(["Bearer saved", "Bearer given"]);
  });

  it("stays in its folder, whatever path the hub lists", async () => {
    const intercept = (response) => response.end("0123456789");
    await startHub(files, { intercept, listed: { path: "../../resolve/main/m.gguf" } });
    expect(await fromHub("a/b", quiet)).toMatch(/a--b\/default\/ready\/m\.gguf$/);
  });

  it.each([
    [401, /open to you.*Check the name.*HF_TOKEN/],
    [403, /refused a\/b.*HF_TOKEN.*another model/],
    [404, /no model a\/b.*Check the name/],
  ])("explains a %i", async (status, words) => {
    vi.stubEnv("HF_ENDPOINT", await listen((_, response) => response.writeHead(status).end()));
    expect(await refusal(fromHub("a/b", quiet))).toMatch(words);
  });

  it.each(["", "b", "../b", "a/b/c", "a/b:", "a/b?x", "models/missing.gguf"])(
    "is not tried for %j",
    async (name) => {
      await startHub(files);
      expect(await refusal(fromHub(name, quiet))).toContain("OWNER/NAME");
    },
  );

  it("is not begun for a model that outgrows the memory", async () => {
    const downloads = await startHub(files, { listed: { size: 1e15 } });
    expect(await refusal(fromHub("a/b", quiet))).toMatch(/GB of memory.*smaller model/);
    expect(downloads).toEqual([]);
  });

  it("names a disk that is too small, or that fills", async () => {
    expect(() => requireDisk(scratchFolder(), 1e18)).toThrow(/the disk has .* free/);
    const fill = () => Promise.reject(Object.assign(new Error(), { code: "ENOSPC" }));
    const path = join(scratchFolder(), "ready");
    expect(await refusal(makeOnce(path, quiet, fill))).toMatch(/is full.*HF_HOME/);
  });
});

describe("a GGUF repository", () => {
  const names = [
    "m-UD-Q4_K_M.gguf",
    "m-Q4_K_M.gguf",
    "m-Q6_K_L.gguf",
    "m.q8_0.gguf",
    "mmproj-F16.gguf",
    "F16/m-F16-00002-of-00002.gguf",
    "F16/m-F16-00001-of-00002.gguf",
  ];
  beforeEach(async () => {
    await startHub(Object.fromEntries(names.map((name) => [name, name])));
  });

  it.each([
    ["", ["m-Q4_K_M.gguf"]],
    [":Q8_0", ["m.q8_0.gguf"]],
    [":UD-Q4_K_M", ["m-UD-Q4_K_M.gguf"]],
    [":f16", ["m-F16-00001-of-00002.gguf", "m-F16-00002-of-00002.gguf"]],
  ])("gives for %j the files %j", async (quant, expected) => {
    const file = await fromHub(`a/b${quant}`, quiet);
    expect([basename(file), readdirSync(dirname(file))]).toEqual([expected[0], expected]);
  });

  it("lists what it has in place of what it lacks", async () => {
    expect(await refusal(fromHub("a/b:Q6_K", quiet))).toMatch(/no Q6_K file.*m-Q6_K_L/);
  });
});

describe("a safetensors model", () => {
  it("is converted, and its download is not kept", async () => {
    await startHub(tinyModel("qwen3"));
    const file = await fromHub("a/b", quiet);
    expect(readFileSync(file, "latin1")).toMatch(/^GGUF/);
    expect(readdirSync(join(file, "../.."))).toEqual(["lock", "ready"]);
  });

  it("of another architecture is refused before its weights are fetched", async () => {
    const downloads = await startHub(tinyModel("qwen2", { architectures: ["GPT2LMHeadModel"] }));
    expect(await refusal(fromHub("a/b", quiet))).toMatch(/GPT2LMHeadModel.*GGUF repository/);
    expect(downloads.map(({ path }) => path)).not.toContain("model.safetensors");
  });

  it("in a folder is converted again only after it changes", async () => {
    const folder = scratchFolder(tinyModel("qwen2"));
    const first = await fromDisk(folder, quiet);
    expect(await fromDisk(join(folder, "model.safetensors"), expect.unreachable)).toBe(first);
    const before = readFileSync(first);
    writeFileSync(
      join(folder, "config.json"),
      tinyModel("qwen2", { rope_theta: 7 })["config.json"],
    );
    expect(readFileSync(await fromDisk(folder, quiet)).equals(before)).toBe(false);
  });
});

describe("a release of llama.cpp", () => {
  async function install(digestOf) {
    const folder = scratchFolder({ "llama-b9222/llama-server": "the program" });
    const archive = execFileSync("tar", ["-czf", "-", "-C", folder, "llama-b9222"]);
    const url = await listen((request, response) => {
      const assets = ["ubuntu-x64", "ubuntu-arm64", "macos-x64", "macos-arm64"].map((platform) => ({
        name: `llama-b9222-bin-${platform}.tar.gz`,
        size: archive.length,
        digest: `sha256:${digestOf(archive)}`,
        browser_download_url: `${url}/archive`,
      }));
      response.end(request.url === "/archive" ? archive : JSON.stringify({ assets }));
    });
    return installRelease(url, join(scratchFolder(), "files"));
  }

  it("is unpacked only if it matches its checksum", async () => {
    const program = await install((archive) => hash("sha256", archive));
    expect(readFileSync(program, "utf8")).toBe("the program");
    expect(await refusal(install(() => "0"))).toContain("checksum");
  });
});
