import type { Context } from "../../engine/context.ts";

/**
 * One short step of a daily chore, which must be safe to repeat. It gives the cursor to go on from,
 * or null when the day's work is done. The first step's cursor is empty.
 */
export type Chore = (ctx: Context, cursor: string) => Promise<string | null>;
