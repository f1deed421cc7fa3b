// Runs once, at build time. What it leaves in memory is where every instance starts.

import host from "exam:sandbox/host";
import "./collate.js";
import "./node.js";
import "./sort.js";
import { answer } from "./answer.js";
import { check, generate, inspect } from "./script.js";

/** @type {Record<string, (task: any) => Promise<void>>} */
const tasks = { answer, check, generate, inspect };

// The host calls this, and nothing else can: it is gone before any other code runs.
Reflect.set(globalThis, "exam", async () => {
  Reflect.deleteProperty(globalThis, "exam");
  try {
    const task = JSON.parse(host.task());
    await tasks[task.task](task);
  } catch (error) {
    const stack = error instanceof Error ? String(error.stack) : "";
    // A lone surrogate cannot cross to the host.
    host.fail(String(error).slice(0, 2000).toWellFormed(), stack.slice(0, 2000).toWellFormed());
  }
});
Reflect.deleteProperty(globalThis, "__cqjs");

// The engine makes each built-in when it is first read. Reading them here spares every instance that.
for (const builtIn of [Array, BigInt, JSON, Map, Math, Number, Object, Promise, Reflect, RegExp, Set, String]) {
  Object.getOwnPropertyDescriptors(builtIn);
  Object.getOwnPropertyDescriptors(Reflect.get(builtIn, "prototype") ?? {});
}

// Collecting while this buffer is alive puts the next collection far off, and freeing it leaves
// the heap room. A small answer then neither walks every page nor grows its memory. It is no
// larger because every process copies the image once.
[new ArrayBuffer(256 << 10)].map((ballast) => ({ ballast }));
