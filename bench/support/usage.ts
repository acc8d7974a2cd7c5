// What a server's processes use, as Linux's /proc tells it.
import { readdirSync, readFileSync } from "node:fs";
import { sum } from "simple-statistics";

export interface Usage {
  cpuMs: number;
  memoryMiB: number;
  peakMiB: number;
  descriptors: number;
}

const MS_PER_TICK = 10;

function read(pid: number, file: string): string {
  return readFileSync(`/proc/${pid}/${file}`, "utf8");
}

function usageOf(pid: number): Usage {
  const mebibytes = (field: string): number =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(read(pid, "status"))?.[1]) / 1024;
  const userAndSystemTicks = read(pid, "stat").split(" ").slice(13, 15).map(Number);
  return {
    cpuMs: sum(userAndSystemTicks) * MS_PER_TICK,
    memoryMiB: mebibytes("VmRSS"),
    peakMiB: mebibytes("VmHWM"),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
  };
}

/** `assay serve` is a Node process, and the workerd that it started. */
export function serverUsage({ pid }: { pid: number }): Record<"node" | "workerd", Usage> {
  const children = read(pid, `task/${pid}/children`).trim().split(" ").map(Number);
  const workerd = children.find((child) => read(child, "comm").startsWith("workerd"));
  if (!workerd) throw new Error("The server has no workerd process.");
  return { node: usageOf(pid), workerd: usageOf(workerd) };
}
