// Runs a script family: its `generate` and its `check`.

import host from "exam:sandbox/host";
import { encode } from "./encode.js";
import { makeRng } from "./rng.js";

/** A WIT `u32` arrives signed. */
const draw = () => host.draw() >>> 0;
const rng = makeRng(draw);

/** @type {(big: bigint) => string} */
const tagged = (big) => `{"$bigint":"${big}"}`;
/** @type {(key: string, value: any) => unknown} */
const untagged = (_, value) => (typeof value?.$bigint === "string" ? BigInt(value.$bigint) : value);

/** @param {string} what */
const absent = (what) => () => {
  throw new Error(`${what} would make the questions nondeterministic: draw everything from rng`);
};
const noRandom = absent("Math.random");
const noClock = absent("reading the clock");
const timelessDate = new Proxy(Date, {
  apply: noClock,
  construct: (date, parts, target) => (parts.length > 0 ? Reflect.construct(date, parts, target) : noClock()),
});
const timelessPerformance = { now: noClock };

/**
 * The sandbox's clock and seed are constants. A script that reads them is told so, where it would
 * otherwise repeat itself in silence.
 * @param {string} entry
 */
function load(entry) {
  Math.random = noRandom;
  Date.now = noClock;
  globalThis.Date = timelessDate;
  Reflect.defineProperty(globalThis, "performance", { value: timelessPerformance });
  return import(entry);
}

/** @param {any} module */
function familyOf(module) {
  if (module.generate !== undefined) return module;
  return typeof module.default === "function" ? { generate: module.default, check: module.check } : (module.default ?? {});
}

/**
 * Gives the host a place for the faults that have no line of their own.
 * @param {any} called
 */
const enter = (called) => host.enter(`${called.fileName}:${called.lineNumber}`);

/** @param {{ entry: string }} task */
export async function inspect({ entry }) {
  host.report(encode(typeof familyOf(await load(entry)).generate === "function"));
}

/**
 * The question as the host reads it, then what `check` will be given, if there is one.
 * @param {any} family
 * @param {any} question
 */
function report(family, question) {
  if (typeof question !== "object" || question === null) {
    throw new TypeError(`generate must return { prompt, answer }, not ${question}`);
  }
  const { prompt = null, kind = null, answer = null, function: name = null, cases = null, data } = question;
  host.report(`[${encode(prompt, tagged)},${encode(kind, tagged)},${encode(answer, tagged)},${encode(name, tagged)}]`);
  host.report(encode(cases));
  host.report(family.check === undefined ? "null" : encode({ expected: question.answer, data }, tagged));
}

/**
 * With `twice`, a second call gets the same draws, which shows any state kept between calls.
 * @param {{ entry: string, level: number, twice: boolean }} task
 */
export async function generate({ entry, level, twice }) {
  const family = familyOf(await load(entry));
  if (typeof family.generate !== "function") throw new TypeError("no function named generate is exported");
  enter(family.generate);
  if (!twice) return report(family, await family.generate(rng, level));

  /** @type {number[]} */
  const drawn = [];
  for (let call = 0; call < 2; call++) {
    let next = 0;
    report(family, await family.generate(makeRng(() => (drawn[next++] ??= draw())), level));
  }
}

/**
 * The model's text in the type of the generator's own answer, or undefined if it has no such form.
 * @param {any} text
 * @param {unknown} example
 * @returns {unknown}
 */
function like(text, example) {
  if (Array.isArray(example)) {
    const uniform = example.every((item) => typeof item === typeof example[0]);
    const items = /** @type {string[]} */ (text).map((item) => like(item, uniform ? example[0] : ""));
    return items.includes(undefined) ? undefined : items;
  }
  if (typeof example === "bigint") return /^-?\d+$/.test(text) ? BigInt(text) : undefined;
  if (typeof example !== "number") return text;
  const exact = /^-?\d+(\.\d+)?$/.test(text) && Math.abs(text) <= Number.MAX_SAFE_INTEGER;
  return exact ? Number(text) : undefined;
}

/**
 * Reports a verdict for each trial. A trial with `args` is one hidden input of a function.
 * @typedef {{ answer: unknown, expected?: unknown, args?: unknown[] }} Trial
 * @param {{ entry: string, prompt: string, context: string, trials: Trial[] }} task
 */
export async function check({ entry, prompt, context, trials }) {
  const family = familyOf(await load(entry));
  enter(family.check);
  for (const trial of trials) {
    const { expected, data } = JSON.parse(context, untagged);
    const { args } = trial;
    const answer = args ? trial.answer : like(trial.answer, expected);
    const accepted =
      answer !== undefined && (await family.check(answer, args ? trial.expected : expected, { prompt, data, args }));
    // `{ ok: false }` is truthy. An array stays allowed: it is what a pattern's match gives.
    if (typeof accepted === "object" && accepted !== null && !Array.isArray(accepted)) {
      throw new TypeError("check must return true or false, not an object");
    }
    host.report(accepted ? "true" : "false");
  }
}
