import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fullStorageIn } from "../../core/full-storage.ts";

/** Enough for a database's journal and a few writes. */
const ROOM = 256 * 1024;

/** Tries a write, since asking for the free space would miss a user's quota. */
export function isDiskFull(folder: string): boolean {
  const probe = join(folder, "room");
  try {
    writeFileSync(probe, Buffer.alloc(ROOM, 1));
    return false;
  } catch (error) {
    return fullStorageIn(error) !== undefined;
  } finally {
    rmSync(probe, { force: true });
  }
}
