// A queue is a queue of jobs with a share of its own. A batch's queue is named by its id.
import type { Job } from "../../engine/job.ts";
import { firstChoices } from "../../engine/plan.ts";

export const WAITED_QUEUE = "waited";
const BACKGROUND = "background";

/** One for each model, so that a paused one holds up no other's work. */
export function backgroundQueue({ plan }: Job): string {
  return [BACKGROUND, ...firstChoices(plan.routing).map(({ profile }) => profile.id)].join(" ");
}

/** How many jobs the queue judges at once. Undefined for a batch's, which says so itself. */
export function fixedRoom(queue: string): number | undefined {
  if (queue === WAITED_QUEUE) return 200;
  return queue.startsWith(BACKGROUND) ? 32 : undefined;
}
