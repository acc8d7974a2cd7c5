import { BaseSequencer } from "vitest/node";

/** Files that spend most of a minute waiting for the product's real timers. */
const WAITERS = /\/(pauses|faults)\.test\.ts$/;

/** Starts those files first, so that the run does not end with them and idle cores. */
export class WaitersFirst extends BaseSequencer {
  async sort(files) {
    const waits = ({ moduleId }) => Number(WAITERS.test(moduleId));
    return (await super.sort(files)).sort((a, b) => waits(b) - waits(a));
  }
}
