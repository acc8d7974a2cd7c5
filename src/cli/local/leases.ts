// How commands find the server on a data folder. Each holds a connection to it, a lease, for as
// long as it runs, so a server that was started for commands knows when the last has finished,
// however it ended.
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { writePrivate } from "./settings.ts";

const GREETING_WAIT_MS = 2000;
const FIRST_LEASE_WAIT_MS = 10_000;

interface Address {
  url: string;
  key: string;
}

interface Notice extends Address {
  pid: number;
  leasePort: number;
}

export interface Lease extends Notice {
  /** Resolves once a server that only this command was using has stopped. */
  release(): Promise<void>;
}

function noticeFile(folder: string): string {
  return join(folder, "server.json");
}

/** Announces a server in its data folder. With `onIdle`, the offer ends with the last lease. */
export async function offerLeases(
  folder: string,
  address: Address,
  onIdle?: () => void,
): Promise<void> {
  let holders = 0;
  const stopIfIdle = (): boolean => {
    if (!onIdle || holders > 0 || !listener.listening) return false;
    listener.close();
    rmSync(noticeFile(folder), { force: true });
    onIdle();
    return true;
  };
  const listener = createServer({ allowHalfOpen: true }, (socket) => {
    holders += 1;
    socket.resume().write(address.url);
    const leave = (): void => {
      holders -= 1;
      // The last holder's connection stays open until this process is gone, so its command waits.
      if (!stopIfIdle()) socket.destroy();
    };
    once(socket, "end").then(leave, leave);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address() as AddressInfo;
  const notice: Notice = { ...address, pid: process.pid, leasePort: port };
  writePrivate(noticeFile(folder), JSON.stringify(notice));
  process.on("exit", () => listener.listening && rmSync(noticeFile(folder), { force: true }));
  setTimeout(stopIfIdle, FIRST_LEASE_WAIT_MS);
}

/** Null when no server is ready on the folder, as when a crashed one left its address there. */
export async function takeLease(folder: string): Promise<Lease | null> {
  const notice = readNotice(folder);
  if (!notice) return null;
  const socket = connect(notice.leasePort, "127.0.0.1").on("error", () => {});
  const closed = new Promise<void>((resolve) => socket.once("close", () => resolve()));
  const greeted = once(socket, "data", { signal: AbortSignal.timeout(GREETING_WAIT_MS) });
  const greeting = await Promise.race([greeted, closed]).catch(() => null);
  if (String(greeting) !== notice.url) {
    socket.destroy();
    return null;
  }
  return {
    ...notice,
    release() {
      socket.end();
      return closed;
    },
  };
}

function readNotice(folder: string): Notice | null {
  try {
    return JSON.parse(readFileSync(noticeFile(folder), "utf8"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw error;
  }
}
