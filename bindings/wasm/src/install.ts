// Connects the WebAssembly module to the package and to a platform. Each entry point calls it.

import * as core from "../generated/core.js";
import { kindClasses, type ErrorFacts } from "./error-base.js";
import * as classes from "./error-classes.js";
import { CLASS_NAMES } from "./error-kinds.js";
import { setCallbacks } from "./host.js";
import { Intent, UnknownOutcomeError } from "./intent.js";
import { loadPart } from "./parts.js";
import { setPlatform, type Platform } from "./platform.js";
import { readerOf } from "./reader.js";
import { readRecord } from "./records.js";
import { Deferred, unlessTrapped } from "./trap.js";

export function install(platform: Platform): void {
  setPlatform(platform);
  setCallbacks({
    run: () => unlessTrapped(core.run),
    settle: (waiter, value, failure) => unlessTrapped(() => core.settle(waiter, value, failure)),
    defer(task) {
      platform.taskGates?.add(task);
      return new Deferred(task);
    },
    admits: (task) => platform.taskGates?.admits(task) ?? true,
    makeError,
    loadPart,
    openFile: (path) =>
      readerOf(() => {
        if (!platform.files) throw new Error("only Node reads files by path");
        return platform.files.read(path);
      }),
  });
}

function makeError(record: string, headers: string, intent?: core.Intent): Error {
  const { catchableByKind, ...facts } = readFacts(record);
  const Kind = classes[CLASS_NAMES[facts.kind as keyof typeof CLASS_NAMES]];
  if (facts.outcome !== "unknown") return new Kind(facts, headers);
  const error = new UnknownOutcomeError(facts, headers);
  if (catchableByKind) kindClasses.set(error, Kind);
  return Object.assign(error, intent && { intent: new Intent(intent) });
}

function readFacts(record: string): ErrorFacts & { catchableByKind: boolean } {
  try {
    return readRecord(record);
  } catch {
    // An engine may refuse a huge integer in `params`, which must not cost the caller the outcome.
    return readRecord(JSON.stringify({ ...(JSON.parse(record) as object), params: null }));
  }
}
