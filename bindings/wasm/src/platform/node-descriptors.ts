// How many connections the process can afford.

import { readFileSync, readdirSync } from "node:fs";

/** Beyond this, local ports run out even if file descriptors do not. */
const MAX_CONNECTIONS = 8192;
/** A process that needs no more than this never has to count its descriptors. */
export const MIN_CONNECTIONS = 4;
const REMEASURE_AFTER_MS = 1000;

let limit: number | undefined;
let measured = { at: -Infinity, connections: MIN_CONNECTIONS };

/**
 * Two fifths of the descriptors that would be free without the `open` connections, since a transfer
 * holds a file beside its socket.
 */
export function connectionLimit(open: number): number {
  const at = performance.now();
  if (at - measured.at < REMEASURE_AFTER_MS) return measured.connections;
  limit ??= readLimit();
  // Counting takes time, which a process with descriptors to spare need not spend.
  const others = limit / 8 < MAX_CONNECTIONS ? Math.max(inUse(limit) - open, 0) : 0;
  const share = Math.floor(((limit - others) * 2) / 5);
  measured = { at, connections: Math.min(Math.max(share, MIN_CONNECTIONS), MAX_CONNECTIONS) };
  return measured.connections;
}

/** What may be open at once beside the connections, such as the files of uploads. */
export function fileLimit(): number {
  return Math.max(Math.floor((limit ??= readLimit()) / 8), 1);
}

function readLimit(): number {
  try {
    const limits = readFileSync("/proc/self/limits", "utf8");
    return Number(/^Max open files +(\d+)/m.exec(limits)?.[1] ?? Infinity);
  } catch {
    return process.platform === "win32" ? Infinity : reportedLimit();
  }
}

function reportedLimit(): number {
  const report = process.report as NodeJS.ProcessReport & { excludeNetwork: boolean };
  const { excludeNetwork } = report;
  // A report would otherwise look up the name of every socket's peer.
  report.excludeNetwork = true;
  try {
    const { userLimits } = report.getReport() as { userLimits: { open_files: { soft: unknown } } };
    return Number(userLimits.open_files.soft) || Infinity;
  } catch {
    return Infinity;
  } finally {
    report.excludeNetwork = excludeNetwork;
  }
}

function inUse(limit: number): number {
  try {
    return readdirSync("/dev/fd").length;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EMFILE" ? limit : 0;
  }
}
