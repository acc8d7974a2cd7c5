// Each queue of jobs has a concurrency of its own. A batch's queue is named by its id.
import type { Job } from "../../engine/job.ts";
import { firstChoices } from "../../engine/plan.ts";

/** For jobs that a request is waiting for. */
export const WAITED_QUEUE = "waited";
const BACKGROUND = "background";

/** A queue for each model, so that a paused model delays no other's jobs. */
export function backgroundQueue({ plan }: Job): string {
  return [BACKGROUND, ...firstChoices(plan.routing).map(({ profile }) => profile.id)].join(" ");
}

/** How many jobs the queue judges at once. Undefined for a batch, which sets its own number. */
export function fixedConcurrency(queue: string): number | undefined {
  if (queue === WAITED_QUEUE) return 200;
  return queue.startsWith(BACKGROUND) ? 32 : undefined;
}
