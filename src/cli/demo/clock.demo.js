// Wraps the Worker while the demo is filled, so that its history is really judged, on past days.
// Assay dates a verdict itself and never changes it, so there is no other way to give it a past.
import worker from "./worker.js";

export * from "./worker.js";

const RealDate = Date;
let behindMs = 0;
const now = () => RealDate.now() - behindMs;

globalThis.Date = new Proxy(RealDate, {
  construct: (_, given) => new RealDate(...(given.length > 0 ? given : [now()])),
  get: (_, property) => (property === "now" ? now : RealDate[property]),
});

export default {
  fetch(request, env, context) {
    behindMs = Number(request.headers.get("Demo-Behind-Ms"));
    return worker.fetch(request, env, context);
  },
};
