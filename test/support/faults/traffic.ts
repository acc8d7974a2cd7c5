import { sleep } from "../../../src/core/values.ts";
import { signed } from "../platforms.ts";
import { subjectFor } from "./model.ts";

export const RUBRIC = "under-faults";
export const SOURCE = "under-faults";

const ASYNC = { Prefer: "respond-async" };
const FAN_OUT = { mode: "PerCriterion", samples: 3 };

const pairFor = ({ name, subject }) => ({
  a: subject.output,
  b: "Plain.",
  metadata: { pairId: name },
});

/** Every kind of work, sent as a careful client would. It notes what was acknowledged. */
export function mixedTraffic(api, random) {
  const subjects = new Map();
  const batches = [];
  const surprises = [];

  function fresh(kind) {
    const made = { kind, ...subjectFor(`${kind}-${subjects.size}`, random) };
    subjects.set(made.name, made);
    return made;
  }

  /** Undefined when the server died or said that it failed. */
  async function once(path, body, headers) {
    const reply = await api("POST", path, body, headers).catch(() => undefined);
    if (!reply || reply.status >= 500) return undefined;
    if (reply.status < 300 || reply.status === 424)
      return reply.body.evaluation ?? reply.body.comparison ?? reply.body;
    surprises.push(`POST ${path} answered ${reply.status} ${reply.body.error?.code}`);
    return {};
  }

  async function insist(...request) {
    for (; ; await sleep(150)) {
      const body = await once(...request);
      if (body) return body;
    }
  }

  const evaluation = (settings, headers) => async (kind) => {
    const one = fresh(kind);
    const request = { rubric: RUBRIC, subject: one.subject, subjectId: one.name, settings };
    one.acknowledged = await once("/v1/evaluations", request, headers);
  };

  const kinds = {
    single: evaluation(),
    fanOut: evaluation(FAN_OUT),
    async: evaluation({ samples: 2 }, ASYNC),
    async keyed(kind) {
      const one = fresh(kind);
      const request = { rubric: RUBRIC, subject: one.subject, subjectId: one.name };
      const send = (headers) =>
        insist("/v1/evaluations", request, { ...headers, "Idempotency-Key": one.name });
      const [first, second] = await Promise.all([send(), send(random() < 0.5 ? ASYNC : {})]);
      if (first.id !== second.id) surprises.push(`${one.name}: one key gave two evaluations`);
      one.acknowledged = first;
    },
    async comparison(kind) {
      const one = fresh(kind);
      const request = { rubric: RUBRIC, ...pairFor(one), settings: { samples: 2 } };
      one.acknowledged = await once("/v1/comparisons", request);
    },
    async keyedComparison(kind) {
      const one = fresh(kind);
      const request = { rubric: RUBRIC, ...pairFor(one) };
      const send = () => insist("/v1/comparisons", request, { "Idempotency-Key": one.name });
      const [first, second] = await Promise.all([send(), send()]);
      if (first.id !== second.id) surprises.push(`${one.name}: one key gave two comparisons`);
      one.acknowledged = first;
    },
    async batch(kind) {
      const own = Array.from({ length: 2 + Math.floor(random() * 10) }, () => fresh(kind));
      const items = own.map(({ name, subject }) => ({ subjectId: name, subject }));
      const request = { rubric: RUBRIC, items: items.slice(0, 1), total: items.length };
      const { id } = await insist("/v1/batches", request, { "Idempotency-Key": own[0].name });
      await insist(`/v1/batches/${id}/items`, { offset: 1, items: items.slice(1) });
      for (const one of own) one.acknowledged = {};
      batches.push(id);
    },
    async retry() {
      const id = batches.at(-1 - Math.floor(random() * 3));
      if (id) await Promise.all([1, 2].map(() => once(`/v1/batches/${id}/retry`)));
    },
    archive: () => once("/v1/retention/run", {}),
    async webhook(kind) {
      const one = fresh(kind);
      const body = JSON.stringify({ type: "reply.sent", data: { id: one.name, ...one.subject } });
      const deliver = () => insist(`/v1/hooks/${SOURCE}`, body, signed(one.name, body));
      await Promise.all([deliver(), deliver()]);
      one.acknowledged = {};
    },
  };

  const names = Object.keys(kinds);
  let turn = 0;
  const sendNext = () => {
    const kind = names[turn++ % names.length];
    return kinds[kind](kind);
  };
  return { subjects, surprises, sendNext };
}
