import { app } from "./http/app.ts";
import type { Env } from "./jobs/bindings.ts";

export { Coordinator } from "./jobs/coordinator.ts";
export { Courier } from "./jobs/courier.ts";
export { Eraser } from "./jobs/eraser.ts";
export { ModelGate } from "./jobs/gate.ts";
export { Inbox } from "./jobs/inbox/inbox.ts";
export { KeyMeter } from "./jobs/key-meter.ts";
export { Relay } from "./jobs/relay.ts";
export { Scheduler } from "./jobs/scheduler.ts";

export default { fetch: app.fetch } satisfies ExportedHandler<Env>;
