import { join } from "node:path";
import { root } from "../bin/checkout.js";

export const wrangler = join(root, "node_modules", "wrangler", "bin", "wrangler.js");

/** Keeps Wrangler from reporting home, and from asking about anything but the job in hand. */
export const QUIET = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
  DO_NOT_TRACK: "1",
};
