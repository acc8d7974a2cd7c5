const SQLITE_BUSY = 5;

/**
 * Takes an exclusive lock, and returns what releases it; null if it stayed taken for `waitMs`.
 * SQLite is Node's only way to a lock of the operating system's, which not even `kill -9`
 * leaves stale.
 */
export function lock(file: string, waitMs: number): (() => void) | null {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const database = new DatabaseSync(file, { timeout: waitMs });
  try {
    database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => database.close();
  } catch (error) {
    database.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return null;
    throw error;
  }
}
