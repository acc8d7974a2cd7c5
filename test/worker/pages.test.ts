import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import worker from "../../src/index.ts";
import { leaves } from "../../src/rubric/tree.ts";
import { pages } from "../../src/ui/pages/index.ts";
import { REFUND_RUN } from "../support/conversations.ts";
import { verdict } from "../support/scripted-control.ts";
import { ADMIN_KEY, api, keyWith, modelUrl, ok, publish, scripted } from "../support/worker.ts";

const ORIGIN = "http://assay.test";

const get = (path, cookie = "", options = {}) =>
  api("GET", path, undefined, { key: null, headers: { cookie, accept: "text/html" }, ...options });

const post = (path, cookie, fields = {}, headers = { origin: ORIGIN }) =>
  api("POST", path, String(new URLSearchParams(fields)), {
    key: null,
    headers: { cookie, ...headers },
  });

const cookieIn = ({ headers }) => headers.get("Set-Cookie").split(";")[0];
const signIn = async (key = ADMIN_KEY) => cookieIn(await post("/sign-in", "", { key }));
const visit = ({ method, path }, cookie, headers?) => {
  const address = path.replace(/\{\w+\}/g, "x");
  return method ? post(address, cookie, {}, headers) : get(address, cookie);
};
const guarded = pages.filter(({ scopes }) => scopes !== "public");

describe("a session", () => {
  it("is an HttpOnly, SameSite cookie that does not hold the key and opens no route", async () => {
    const reply = await post("/sign-in", "", { key: ADMIN_KEY, next: "/rubrics?limit=2" });
    expect(reply.headers.get("Location")).toBe("/rubrics?limit=2");
    expect(reply.headers.get("Set-Cookie")).toMatch(/HttpOnly.*SameSite=Lax/);
    const cookie = cookieIn(reply);
    expect(cookie).not.toContain(ADMIN_KEY);
    expect((await get("/rubrics", cookie)).status).toBe(200);
    expect((await get("/v1/rubrics", cookie)).status).toBe(401);
    const { results } = await env.DB.prepare("SELECT * FROM sessions").all();
    expect(JSON.stringify(results)).not.toContain(cookie.split("=")[1]);
  });

  it("is Secure and bound to its host over HTTPS", async () => {
    const origin = "https://assay.test";
    const body = `key=${ADMIN_KEY}`;
    const request = new Request(`${origin}/sign-in`, { method: "POST", headers: { origin }, body });
    const { headers } = await worker.fetch(request, env, createExecutionContext());
    expect(headers.get("Set-Cookie")).toMatch(/^__Host-assay_session=.*Secure/);
  });

  it("is refused to a wrong key", async () => {
    const reply = await post("/sign-in", "", { key: "wrong" });
    expect([reply.status, reply.headers.get("Set-Cookie")]).toEqual([401, null]);
    expect(reply.body).toContain("not known here");
  });

  it.each([
    "//other.example/a",
    "https://other.example/a",
    "/\\other.example",
    "/.//other.example",
  ])("does not lead on to %s", async (next) => {
    const reply = await post("/sign-in", "", { key: ADMIN_KEY, next });
    expect(reply.headers.get("Location")).toBe("/");
  });

  it("ends when its key is revoked", async () => {
    const { id, key } = await ok("POST", "/v1/keys", { scopes: ["read"] });
    const cookie = await signIn(key);
    expect((await get("/rubrics", cookie)).status).toBe(200);
    await ok("DELETE", `/v1/keys/${id}`);
    expect((await get("/rubrics", cookie)).headers.get("Location")).toBe(
      "/sign-in?next=%2Frubrics",
    );
  });

  it("ends on signing out, on expiry, and when the admin key is replaced", async () => {
    const [first, second] = [await signIn(), await signIn()];
    await post("/sign-out", first);
    expect((await get("/rubrics", first)).status).toBe(303);
    expect((await get("/rubrics", second, { env: { ASSAY_ADMIN_KEY: "new" } })).status).toBe(303);
    expect((await get("/rubrics", second)).status).toBe(200);
    await env.DB.exec("UPDATE sessions SET expires_at = '2000'");
    expect((await get("/rubrics", second)).status).toBe(303);
  });

  it("is held to its key's rate limit", async () => {
    const { key } = await ok("POST", "/v1/keys", { scopes: ["read"], requestsPerMinute: 2 });
    const cookie = await signIn(key);
    expect((await get("/rubrics", cookie)).status).toBe(200);
    expect((await get("/rubrics", cookie)).status).toBe(429);
  });
});

describe("a sign-in link", () => {
  const newLink = async (key?) =>
    (await ok("POST", "/v1/sign-in-links", undefined, { key })).url.replace(ORIGIN, "");

  it("works once, even when opened twice at the same moment", async () => {
    const link = await newLink();
    await api("HEAD", link, undefined, { key: null });
    const replies = await Promise.all([get(link), get(link)]);
    expect(replies.map(({ status }) => status).sort()).toEqual([303, 401]);
  });

  it("gives the scopes of the key that asked, and is no session itself", async () => {
    const link = await newLink(await keyWith("review"));
    expect((await get("/review", `assay_session=${link.split("=")[1]}`)).status).toBe(303);
    const reply = await get(link);
    expect(reply.headers.get("Location")).toBe("/review");
    expect((await get("/rubrics", cookieIn(reply))).status).toBe(403);
  });
});

describe("access to pages", () => {
  it("needs a session for all but signing in and the reference", async () => {
    const open = pages.filter((page) => !guarded.includes(page)).map(({ path }) => path);
    expect(new Set(open)).toEqual(new Set(["/sign-in", "/sign-out", "/docs"]));
    for (const page of guarded) {
      expect((await visit(page, "")).status, page.path).toBe(page.method ? 401 : 303);
    }
  });

  it.each([
    [
      "read",
      /^get \/($|evaluations|suites|runs|batches(?!\/new)|rubrics(?!.*(publish|improve|labels)))/,
    ],
    [
      "evaluate",
      /^get \/($|evaluations|suites)|\/evaluate(\/waiting)?$|\/suites.*run$|^\w+ \/(runs|batches)/,
    ],
    ["review", /^get \/$|\/review/],
  ])("gives the scope %s its own pages and forms, and no others", async (scope, allowed) => {
    const cookie = await signIn(await keyWith(scope));
    for (const page of guarded) {
      const name = `${page.method ?? "get"} ${page.path}`;
      const { status } = await visit(page, cookie);
      expect(status, name).toBeLessThan(500);
      expect(status !== 403, name).toBe(allowed.test(name));
    }
  });

  it("shows a key without read only what it made", async () => {
    const rule = { path: "output", operator: "exists", levelWhenTrue: 1, levelWhenFalse: 0 };
    await publish({
      name: "Own",
      evaluator: "Deterministic",
      scales: { s: { type: "numeric", min: 0, max: 1 } },
      criteria: [{ key: "a", name: "A", scale: "s", rule }],
    });
    const theirs = await ok("POST", "/v1/evaluations", { rubric: "own", subject: { output: "a" } });
    const cookie = await signIn(await keyWith("evaluate"));
    const made = await post("/evaluate", cookie, { rubric: "own", output: "my words" });
    expect((await get(made.headers.get("Location"), cookie)).body).toContain("my words");
    expect((await get(`/evaluations/${theirs.id}`, cookie)).status).toBe(404);
    expect((await get("/evaluations", cookie)).body).not.toContain(theirs.id);
    expect((await get("/evaluations/export", cookie)).body).not.toContain(theirs.id);
  });

  it.each([
    {},
    { origin: "http://other.example" },
    { origin: "http://assay.test:8080", "sec-fetch-site": "same-site" },
    { origin: "null", "content-type": "application/json" },
  ])("refuses every form posted with %j", async (headers) => {
    const cookie = await signIn();
    for (const page of pages.filter(({ method }) => method)) {
      const { status, body } = await visit(page, cookie, headers);
      expect([status, /not sent from one of/.test(body)], page.path).toEqual([403, true]);
    }
  });

  it("never answers an admin's empty form or unknown id with a crash", async () => {
    const cookie = await signIn();
    for (const page of guarded) {
      expect((await visit(page, cookie)).status, page.path).toBeLessThan(500);
    }
  });
});

describe("the settings forms", () => {
  it("edit a model's common fields and keep its others", async () => {
    const profile = { id: "m", model: "one", baseUrl: modelUrl };
    await ok("POST", "/v1/models", { ...profile, tier: "local", inputPrice: 1 });
    const cookie = await signIn();
    await post("/settings/models", cookie, {
      ...profile,
      editing: "m",
      model: "two",
      outputPrice: "2.5",
    });
    const saved = await ok("GET", "/v1/models/m");
    expect(saved).toMatchObject({ model: "two", tier: "local", outputPrice: 2.5 });
    expect(saved.inputPrice).toBeUndefined();
    expect((await post("/settings/models/check", cookie)).body).toContain("<strong>m </strong>");
  });

  it("do not call ASSAY_MODEL the judge once a profile has taken its place", async () => {
    await ok("POST", "/v1/models", { id: "m", model: "one", baseUrl: modelUrl });
    const { body } = await get("/settings/models", await signIn(), { env: { ASSAY_MODEL: "old" } });
    expect(body).toContain("old is the default only while no profile can judge");
  });

  it("add a source and a sink, and never show their secrets", async () => {
    const cookie = await signIn();
    const secret = `whsec_${btoa("a secret of thirty-two bytes....")}`;
    const forms = {
      sources: { kind: "standard", rubric: "own", sampleRate: "0.5", others: '{"dailyCap": 9}' },
      sinks: { kind: "webhook", url: modelUrl },
    };
    for (const [noun, fields] of Object.entries(forms)) {
      const made = await post(`/settings/${noun}`, cookie, { name: "a", secret, ...fields });
      const { status, body } = await get(made.headers.get("Location"), cookie);
      expect([status, body.includes(secret)]).toEqual([200, false]);
    }
    expect(await ok("GET", "/v1/sources/a")).toMatchObject({ sampleRate: 0.5, dailyCap: 9 });
    await post("/settings/sinks/a/enable?enabled=false", cookie);
    expect((await ok("GET", "/v1/sinks/a")).enabled).toBe(false);
  });

  it("set, show and remove the time after which a source judges a session", async () => {
    const cookie = await signIn();
    const fields = { name: "chats", kind: "otlp", rubric: "builtin:answer-quality" };
    await post("/settings/sources", cookie, { ...fields, sessionIdleMs: "90000" });
    expect((await get("/settings/sources/chats", cookie)).body).toContain("sessionIdleMs: 90000");
    await post("/settings/sources/chats", cookie, {
      before: '{"sessionIdleMs": 90000}',
      settings: "",
    });
    expect(await ok("GET", "/v1/sources/chats")).not.toHaveProperty("sessionIdleMs");
  });
});

describe("what is sent", () => {
  it("has a strict policy, and nothing inline or from another host", async () => {
    const cookie = await signIn();
    for (const path of ["/", "/docs", "/editor", "/sign-in", "/nowhere"]) {
      const { headers, body } = await get(path, cookie);
      expect(headers.get("Content-Security-Policy")).toBe(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
      );
      expect(headers.get("Cache-Control")).toContain("no-store");
      expect(body).not.toMatch(/<style| style=| on\w+="|<script(?![^>]* src=)|(src|href)="[^/#]/);
    }
  });

  it("lets browsers keep assets, under an address that changes with them", async () => {
    const { body } = await get("/sign-in");
    const style = await get(/\/assets\/assay\.css\?v=\w+/.exec(body)[0]);
    expect(style.headers.get("Cache-Control")).toContain("immutable");
    expect(style.body).toContain("color-scheme");
    const stale = await get("/assets/pages.js?v=old");
    expect(stale.headers.get("Cache-Control")).toBe("no-cache");
    expect(stale.body).toContain("addEventListener");
  });

  it("has every route in the reference, with no key", async () => {
    const { body } = await get("/docs");
    const { paths } = await ok("GET", "/openapi.json");
    for (const path of Object.keys(paths)) expect(body).toContain(`>${path}<`);
  });

  it("keeps the error envelope for a program's unknown route", async () => {
    expect((await api("GET", "/nowhere")).body.error.code).toBe("route_not_found");
    expect((await get("/v1/nowhere")).body.error.code).toBe("route_not_found");
  });
});

describe("a gate that is made in the editor", () => {
  const scales = { points: { type: "numeric", min: 0, max: 1 } };
  const leaf = (key, more?) => ({ key, name: key, scale: "points", ...more });
  const gate = { minimum: 1 };
  const policiesOf = async (key) =>
    leaves(await ok("GET", `/v1/rubrics/${key}@draft`)).map((one) => one.notApplicablePolicy);
  const save = async (rubric, fields = {}) => {
    const source = JSON.stringify({ name: rubric.key, scales, ...rubric });
    await post("/editor/save", await signIn(), { source, ...fields });
    return policiesOf(rubric.key);
  };
  const [FORBIDDEN, SKIPPED] = ["NotAllowed", "ExcludeAndRedistribute"];

  it("starts from a rubric in which every criterion must apply", async () => {
    const { body } = await get("/editor", await signIn());
    expect(body).toMatch(/name="notApplicablePolicy"><option value="NotAllowed" selected/);
  });

  it("cannot be marked not applicable, unless a policy says so", async () => {
    const group = { key: "group", name: "Group", gate, criteria: [leaf("inner")] };
    const asked = leaf("asked", { gate, notApplicablePolicy: SKIPPED });
    const criteria = [leaf("safe", { gate }), group, asked, leaf("plain")];
    expect(await save({ key: "fresh", criteria })).toEqual([
      FORBIDDEN,
      FORBIDDEN,
      SKIPPED,
      SKIPPED,
    ]);
    const lax = { key: "lax", notApplicablePolicy: SKIPPED, criteria: [leaf("safe", { gate })] };
    expect(await save(lax)).toEqual([SKIPPED]);
  });

  it("leaves alone the gates that a rubric had before", async () => {
    const criteria = [leaf("old", { gate })];
    const { versionId } = await publish({ name: "kept", scales, criteria });
    const { body } = await get("/editor?rubric=kept", await signIn());
    const [, gated] = /name="gated" value="(.*?)"/.exec(body);
    const edited = { key: "kept", criteria: [...criteria, leaf("new", { gate })] };
    expect(await save(edited, { editing: "kept", replaces: versionId, gated })).toEqual([
      SKIPPED,
      FORBIDDEN,
    ]);
  });
});

it("shows a verdict with a clamped answer as unjudged, and says why in the list", async () => {
  const rubric = { name: "Clamped", criteria: [{ id: "facts", description: "Right." }] };
  const settings = { model: (await scripted(verdict({ facts: 20 }))).name };
  const { id } = await ok("POST", "/v1/evaluations", {
    rubric,
    settings,
    subject: { output: "9" },
  });
  const cookie = await signIn();
  const { body } = await get(`/evaluations/${id}`, cookie);
  expect(body).toMatch(/Partly unjudged.*Could not judge/s);
  expect(body).not.toContain("Passed");
  expect((await get("/evaluations", cookie)).body).toContain("has an answer off its scale");
});

it("shows an agent's turns in order, to a reviewer too, with its tools folded away", async () => {
  const subject = { messages: REFUND_RUN.LangChain, tools: [{ name: "refund" }] };
  const settings = { model: (await scripted({})).name };
  const rubric = "tool-use";
  const evaluation = await ok("POST", "/v1/evaluations", { rubric, settings, subject });
  const task = await ok("POST", "/v1/tasks", { rubric, subject });
  const cookie = await signIn();
  for (const path of [`/evaluations/${evaluation.id}`, `/review/${task.id}`]) {
    const { body } = await get(path, cookie);
    expect(body).toContain('<details class="part"><summary>Tools on offer');
    expect(body).toMatch(
      /Refund A17.*hidden reasoning.*One moment.*calls refund.*card expired.*It is refunded/s,
    );
    expect(body).not.toContain("langchain_core");
  }
});
