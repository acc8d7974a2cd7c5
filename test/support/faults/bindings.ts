import { seededRandom } from "../../../src/stats/random.ts";
import { unpackSegment } from "../../../src/store/history/archive/segments.ts";

// Runs inside workerd, around the built Worker. The product knows nothing of it.

const WRITE_INTERVAL_MS = 1000;

// The Worker and its Durable Objects share one isolate here, and so this state.
let rate = 0;
let random = seededRandom(0);
let downUntil = 0;
const injected = { before: 0, after: 0, tooManyWrites: 0 };
const lastWrites = new Map();

/** Fails half of the chosen calls before they take effect, and half after. */
async function unreliably(call) {
  const draw = random();
  // Now and then an outage outlasts a write's own retries.
  if (draw < rate / 50) downUntil = Date.now() + 1500;
  if (draw < rate / 2 || Date.now() < downUntil) {
    injected.before++;
    throw new Error("Network connection lost.");
  }
  const result = await call();
  if (draw >= rate) return result;
  injected.after++;
  throw new Error("Network connection lost.");
}

function faultyStatement(real) {
  const runs = ["all", "raw", "run", "first"].map((name) => [
    name,
    (...args) => unreliably(() => real[name](...args)),
  ]);
  const bind = (...values) => faultyStatement(real.bind(...values));
  return { real, bind, ...Object.fromEntries(runs) };
}

function faultyDatabase(database) {
  return {
    prepare: (sql) => faultyStatement(database.prepare(sql)),
    batch: (statements) => unreliably(() => database.batch(statements.map(({ real }) => real))),
  };
}

function faultyBucket(bucket) {
  const calls = ["get", "head", "list", "delete"].map((name) => [
    name,
    (...args) => unreliably(() => bucket[name](...args)),
  ]);
  const put = (key, ...rest) => {
    if (Date.now() - lastWrites.get(key) < WRITE_INTERVAL_MS) {
      injected.tooManyWrites++;
      throw new Error("put: Reduce your concurrent request rate for the same object. (10058)");
    }
    lastWrites.set(key, Date.now());
    return bucket.put(key, ...rest);
  };
  return { ...Object.fromEntries(calls), put: (...args) => unreliably(() => put(...args)) };
}

const withFaults = (env) => ({
  ...env,
  DB: faultyDatabase(env.DB),
  PAYLOADS: faultyBucket(env.PAYLOADS),
});

/** The test's own way in, to the sound bindings. */
const controls = {
  set(_env, settings) {
    [rate, random, downUntil] = [settings.rate, seededRandom(settings.seed), 0];
    return {};
  },
  injected: () => injected,
  query: async (env, { sql }) => (await env.DB.prepare(sql).all()).results,
  async segment(env, { key }) {
    const object = await env.PAYLOADS.get(key);
    return object ? unpackSegment(await object.bytes()) : [];
  },
  async objects(env, { cursor }) {
    const page = await env.PAYLOADS.list({ cursor });
    return { keys: page.objects.map(({ key }) => key), cursor: page.cursor };
  },
};

export function faultyWorker(worker) {
  return {
    async fetch(request, env, lifetime) {
      const [, name] = /^\/faults\/(\w+)$/.exec(new URL(request.url).pathname) ?? [];
      if (!name) return worker.fetch(request, withFaults(env), lifetime);
      return Response.json(await controls[name](env, await request.json()));
    },
  };
}

export function faultyObject(Real) {
  return class extends Real {
    constructor(state, env) {
      super(state, withFaults(env));
    }
  };
}
