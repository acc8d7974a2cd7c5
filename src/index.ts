import { app } from "./http/app.ts";
import type { Env } from "./jobs/bindings.ts";

export { ArchiveIndex } from "./jobs/archive-index.ts";
export { Coordinator } from "./jobs/coordinator/coordinator.ts";
export { Relay } from "./jobs/coordinator/relay.ts";
export { Courier } from "./jobs/courier.ts";
export { Inbox } from "./jobs/inbox/inbox.ts";
export { KeyMeter } from "./jobs/key-meter.ts";
// A deployment finds its objects by the class name that was released.
export { ModelLimiter as ModelGate } from "./jobs/limiter/limiter.ts";
export { Eraser, Scheduler } from "./jobs/scheduler.ts";

export default { fetch: app.fetch } satisfies ExportedHandler<Env>;
