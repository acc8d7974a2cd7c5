// A stand-in for a model provider, for tests and benchmarks. It says nothing of judging quality.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import type { ScriptedReply } from "./scripted-control.ts";
import { bodyFor } from "./scripted-model-bodies.ts";

type Script =
  | ScriptedReply[]
  | ((
      body,
      callIndex: number,
      headers,
    ) => ScriptedReply | undefined | Promise<ScriptedReply | undefined>);

/** Gives the replies in turn, with a separate turn for each `when` text. */
function inTurn(replies: ScriptedReply[]) {
  const queues = Map.groupBy(replies, (reply) => reply.when);
  const texts = [...queues.keys()].filter((when) => when !== undefined);
  const needles = texts.map((when) => JSON.stringify(when).slice(1, -1));
  return (body) => {
    const sent = needles.length > 0 ? JSON.stringify(body) : "";
    const queue = queues.get(texts[needles.findIndex((needle) => sent.includes(needle))]) ?? [];
    return queue.length > 1 ? queue.shift() : queue[0];
  };
}

function send(response, status, body, headers?) {
  response.setHeader("content-type", "application/json");
  response.writeHead(status, headers);
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

function sendForever(response, status) {
  const filler = " ".repeat(64 * 1024);
  response.writeHead(status, { "content-type": "application/json" });
  response.on("drain", () => response.write(filler));
  response.write(filler.repeat(2));
}

/** `record: false` keeps no requests, for long benchmarks. */
export async function startScriptedModel({ record = true } = {}) {
  const models = new Map();

  function stateOf(model) {
    if (!models.has(model)) models.set(model, { requests: [], calls: 0, open: 0, peak: 0 });
    return models.get(model);
  }

  /** Replaces the model's script and starts its turns again. Past requests are kept. */
  function script(model: string, replies: Script) {
    Object.assign(stateOf(model), {
      next: Array.isArray(replies) ? inTurn(replies) : replies,
      calls: 0,
    });
  }

  function control(request, response, sent) {
    const model = new URL(request.url, "http://127.0.0.1").searchParams.get("model");
    if (request.method === "PUT") {
      script(model, JSON.parse(sent));
      return send(response, 200, {});
    }
    const { requests, peak } = stateOf(model);
    send(response, 200, { requests, peakConcurrency: peak });
  }

  async function answer(request, response, body) {
    const { url: path, headers } = request;
    const state = stateOf(body.model);
    if (record) state.requests.push({ path, body, headers, arrivedAt: Date.now() });
    state.peak = Math.max(state.peak, ++state.open);
    response.once("close", () => state.open--);

    const reply = (await state.next?.(body, state.calls++, headers)) ?? {};
    if (reply.delayMs) await delay(reply.delayMs);
    if (reply.hang) return;
    if (reply.reset) return request.socket.resetAndDestroy();
    if (reply.endless) return sendForever(response, reply.status ?? 200);
    if (reply.status) return send(response, reply.status, reply.body, reply.headers);
    send(response, 200, bodyFor(path, body, reply), reply.headers);
  }

  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    try {
      const sent = await text(request);
      if (request.url.startsWith("/control")) control(request, response, sent);
      else await answer(request, response, JSON.parse(sent));
    } catch (error) {
      send(response, 500, { error: { message: `The scripted model failed: ${error}` } });
    }
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");

  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    script,
    /** As `{path, body, headers, arrivedAt}`. */
    requests: (model: string) => stateOf(model).requests,
    peakConcurrency: (model: string): number => stateOf(model).peak,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
