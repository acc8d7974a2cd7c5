// Asks every route, page and MCP tool, as one key, about the things that a test has made.
import { tools } from "../../src/http/mcp.ts";
import { routes } from "../../src/http/routes/index.ts";
import { pages } from "../../src/ui/pages/index.ts";
import { api } from "./worker.ts";

const ORIGIN = "http://assay.test";

export interface Ask {
  params?: Record<string, string>;
  query?: Record<string, string>;
  body?: unknown;
}

/** Every way in, by a name such as "GET /v1/runs/{id}", "page /runs" or "tool get_rubric". */
export const doors = [
  ...routes.map(({ method, path, scopes }) => ({
    name: `${method.toUpperCase()} ${path}`,
    reads: method === "get",
    scopes,
    open: (key, ask: Ask) => api(method.toUpperCase(), addressOf(path, ask), ask.body, { key }),
  })),
  ...pages.map(({ method, path, scopes }) => ({
    name: `${method ? "form" : "page"} ${path}`,
    reads: !method,
    scopes,
    async open(key, ask: Ask) {
      const headers = { cookie: await cookieOf(key), origin: ORIGIN, accept: "text/html" };
      const form = method && String(new URLSearchParams(ask.body));
      return api(method ? "POST" : "GET", addressOf(path, ask), form, { key: null, headers });
    },
  })),
  ...tools.map(({ name, scope }) => ({
    name: `tool ${name}`,
    reads: name.startsWith("get_"),
    scopes: [scope],
    async open(key, { body }: Ask) {
      const call = {
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name, arguments: body },
      };
      const headers = {
        "Content-Type": "application/json",
        Accept: "application/json, text/event-stream",
      };
      const reply = await api("POST", "/mcp", call, { key, headers });
      const { result } = JSON.parse(/^data: (.*)$/m.exec(reply.body)[1]);
      return { status: result.isError ? 400 : 200, body: result };
    },
  })),
];

function addressOf(path, { params = {}, query }: Ask) {
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => {
    if (params[name] === undefined) throw new Error(`The walk has no {${name}} for ${path}.`);
    return encodeURIComponent(params[name]);
  });
  return `${filled}?${new URLSearchParams(query)}`;
}

const cookies = new Map();

async function cookieOf(key) {
  if (!cookies.has(key)) {
    const options = { key: null, headers: { origin: ORIGIN } };
    const { headers } = await api("POST", "/sign-in", `key=${key}`, options);
    cookies.set(key, headers.get("Set-Cookie").split(";")[0]);
  }
  return cookies.get(key);
}
