import { gzipSync } from "node:zlib";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { traceParcels, unpack } from "../../../src/actions/sources/parcels.ts";
import { AssayError } from "../../../src/core/errors.ts";
import { LIMITS } from "../../../src/core/limits.ts";
import { readSpans } from "../../../src/integrations/otlp/transport.ts";
import { readArrivals, shapeArrival } from "../../../src/integrations/sources/events.ts";
import { shapeInline } from "../../../src/subject/shape.ts";
import { damaged } from "../../support/odd-values.ts";
import { CALLS, CONVERSATION } from "../../support/platforms.ts";

const RUNS = { seed: 9, numRuns: 500 };
const PROTOBUF = "application/x-protobuf";

/** A refusal that says why is fine. Any other error is a fault. */
function unlessRefused(error) {
  if (!(error instanceof AssayError)) throw error;
}

async function toSubject(arrival, reader) {
  const shaped = await shapeArrival(arrival, reader);
  if (!shaped.ignored) shapeInline(shaped.subject);
  return shaped;
}

const run = { id: "r1", trace_id: "t", inputs: { q: "Open?" }, outputs: { a: "Yes" }, extra: {} };
const mapping = { id: "id", messages: "turns", metadata: { first: "turns.0.role" } };

it.each([
  ...Object.entries(CALLS).map(([kind, payload]) => [kind, payload, {}]),
  ["standard", { type: "t", data: { id: "1", messages: CONVERSATION, metadata: { a: 1 } } }, {}],
  ["langsmith", { rule_id: "u", runs: [run] }, {}],
  ["generic", { id: "1", turns: CONVERSATION }, { mapping, redact: { fields: ["name"] } }],
])("a damaged %s delivery is stored, then shaped or refused", async (kind, sound, options) => {
  const reader = { kind, ...options };
  const arrivalsOf = (payload) => readArrivals(JSON.stringify(payload), new Headers(), reader);
  expect(await toSubject((await arrivalsOf(sound))[0], reader)).toHaveProperty("subject");
  await fc.assert(
    fc.asyncProperty(damaged(sound), async (payload) => {
      for (const arrival of await arrivalsOf(payload)) {
        await toSubject(arrival, reader).catch(unlessRefused);
      }
    }),
    RUNS,
  );
});

const field = (number, ...parts) =>
  new BinaryWriter()
    .tag(number, WireType.LengthDelimited)
    .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .finish();
const exportOf = (...spans) => field(1, field(2, ...spans));

function spansIn(body, type, encoding = "identity") {
  const headers = { "content-type": type, "content-encoding": encoding };
  return readSpans(new Request("http://assay.test", { method: "POST", body, headers }));
}

/** Takes an export as far as a subject. Once its spans are read, storing them must not fail. */
async function follow(body, type) {
  const spans = (await spansIn(body, type).catch(unlessRefused)) ?? [];
  const subjects = (await traceParcels({ config: {} }, spans)).map(({ id, parts }) =>
    toSubject(unpack("otlp", id, Object.values(parts)), { kind: "otlp" }).catch(unlessRefused),
  );
  return Promise.all(subjects);
}

describe("a damaged trace export is read or refused", () => {
  const messages = [{ role: "assistant", parts: [{ type: "text", content: "Until six." }] }];
  const attributes = {
    "gen_ai.operation.name": "chat",
    "gen_ai.output.messages": JSON.stringify(messages),
    "llm.input_messages.0.message.content": "Open?",
  };

  it("in protobuf", async () => {
    const pairs = Object.entries(attributes).map(([key, text]) =>
      field(9, field(1, key), field(2, field(1, text))),
    );
    const list = field(9, field(1, "list"), field(2, field(5, field(1, [16, 1]))));
    const sound = exportOf(
      field(2, field(1, "t".repeat(16)), field(2, "spanspan"), list, ...pairs),
    );
    expect(await follow(sound, PROTOBUF)).toMatchObject([{ subject: {} }]);
    const edits = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(
        edits,
        fc.option(fc.nat(sound.length), { freq: 2 }),
        async (changes, end) => {
          const bytes = sound.slice();
          for (const [at, byte] of changes) bytes[at] = byte;
          await follow(bytes.slice(0, end ?? undefined), PROTOBUF);
        },
      ),
      { ...RUNS, numRuns: 2000 },
    );
  });

  it("in JSON, and inside its messages", async () => {
    const exportWith = (given) => {
      const pairs = Object.entries(given).map(([key, text]) => ({
        key,
        value: { stringValue: text },
      }));
      const span = { traceId: "a".repeat(32), spanId: "b".repeat(16), attributes: pairs };
      return { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] };
    };
    const inside = damaged(messages).map((value) =>
      exportWith({ ...attributes, "gen_ai.output.messages": JSON.stringify(value) }),
    );
    await fc.assert(
      fc.asyncProperty(fc.oneof(damaged(exportWith(attributes)), inside), async (request) => {
        await follow(JSON.stringify(request), "application/json");
      }),
      RUNS,
    );
  });
});

it.each([
  [
    `${LIMITS.jsonValues} values`,
    PROTOBUF,
    exportOf(Buffer.alloc(8_000_000, Buffer.from([18, 0]))),
  ],
  [`${LIMITS.jsonValues} values`, "application/json", `{"resourceSpans":[${"{},".repeat(3e6)}{}]}`],
  [`${LIMITS.eventsPerRequest} spans`, PROTOBUF, exportOf(Buffer.alloc(1e5, Buffer.from([18, 0])))],
])("refuses a small gzip that holds over %s, in %s", async (limit, type, body) => {
  await expect(spansIn(gzipSync(body), type, "gzip")).rejects.toMatchObject({
    status: 413,
    message: expect.stringContaining(limit),
  });
});
