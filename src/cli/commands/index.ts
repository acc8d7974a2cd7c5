import type { Command } from "commander";

/** One line a command or group, in the order of the help. Only the one that is run is loaded. */
export const commands: Record<string, () => Promise<{ default: Command }>> = {
  serve: () => import("./serve.ts"),
  calibrate: () => import("./calibrate.ts"),
};
