import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * Stands in for a platform that Assay calls. `answer(request)` gives `{status, body, headers}` or
 * a promise of it, and may be replaced at any time.
 */
export async function startReceiver(answer = (_request) => ({})) {
  const receiver = { answer, requests: [] };
  const server = createServer(async (incoming, response) => {
    const request = {
      path: incoming.url,
      headers: incoming.headers,
      body: await text(incoming).catch(() => null),
    };
    if (request.body === null) return;
    receiver.requests.push(request);
    const { status = 200, body = {}, headers } = await receiver.answer(request);
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(receiver, {
    url: `http://127.0.0.1:${server.address().port}`,
    bodies: () => receiver.requests.map(({ body }) => JSON.parse(body)),
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}
