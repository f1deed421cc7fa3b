// The globals that a pure function may use in Node and that the engine lacks. None does any I/O.

import { Collator } from "./collate.js";

const nothing = () => {};

/** @type {(value: any, seen: Map<unknown, unknown>) => any} */
function clone(value, seen) {
  if (typeof value === "function" || typeof value === "symbol") throw new TypeError("this value cannot be cloned");
  if (typeof value !== "object" || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  const whole = value instanceof Date || value instanceof RegExp || ArrayBuffer.isView(value);
  if (whole) return seen.set(value, Reflect.construct(value.constructor, [value])).get(value);
  if (value instanceof ArrayBuffer) return seen.set(value, value.slice(0)).get(value);
  if (value instanceof Map) {
    const copy = new Map();
    seen.set(value, copy);
    value.forEach((item, key) => copy.set(clone(key, seen), clone(item, seen)));
    return copy;
  }
  if (value instanceof Set) {
    const copy = new Set();
    seen.set(value, copy);
    value.forEach((item) => copy.add(clone(item, seen)));
    return copy;
  }
  /** @type {any} */
  const copy = Array.isArray(value) ? [] : {};
  seen.set(value, copy);
  for (const key of Object.keys(value)) {
    const item = clone(value[key], seen);
    if (key !== "__proto__") copy[key] = item;
    else Object.defineProperty(copy, key, { value: item, writable: true, enumerable: true, configurable: true });
  }
  if (Array.isArray(value)) copy.length = value.length;
  return copy;
}

/** @type {(text: string) => number[]} */
const latin1 = (text) => text.split("").map((char) => char.charCodeAt(0));
/** @type {(bytes: Iterable<number>) => string} */
const fromLatin1 = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
/** @type {(text: string) => number[]} */
const utf8 = (text) => latin1(unescape(encodeURIComponent(text.toWellFormed())));

/** @param {Iterable<number>} bytes */
function fromUtf8(bytes) {
  return fromLatin1(bytes).replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{1,2}|[\xf0-\xf4][\x80-\xbf]{1,3}|[\x80-\xff]/g, (char) => {
    try {
      return decodeURIComponent(escape(char));
    } catch {
      return "\ufffd";
    }
  });
}

/** @type {Record<string, [(text: string) => number[], (bytes: Iterable<number>) => string]>} */
const ENCODINGS = {
  utf8: [utf8, fromUtf8],
  latin1: [latin1, fromLatin1],
  binary: [latin1, fromLatin1],
  ascii: [latin1, fromLatin1],
  hex: [
    (text) => (text.match(/[\da-f]{2}/giy) ?? []).map((pair) => parseInt(pair, 16)),
    (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""),
  ],
  base64: [
    (text) => latin1(atob(text.replaceAll("-", "+").replaceAll("_", "/").replace(/[^\w+/]/g, ""))),
    (bytes) => btoa(fromLatin1(bytes)),
  ],
};
const encoding = (name = "utf8") => ENCODINGS[name.toLowerCase().replace("-", "")];

class Bytes extends Uint8Array {
  /** @param {string} [name] */
  toString(name) {
    return encoding(name)[1](this);
  }
}

/** @type {(source: any, name?: string) => Bytes} */
const toBytes = (source, name) => new Bytes(typeof source === "string" ? encoding(name)[0](source) : source);

const Buffer = {
  from: toBytes,
  /** @type {(size: number, fill?: number) => Bytes} */
  alloc: (size, fill = 0) => new Bytes(size).fill(fill),
  /** @type {(source: any, name?: string) => number} */
  byteLength: (source, name) => toBytes(source, name).length,
  /** @type {(a: Uint8Array, b: Uint8Array) => number} */
  compare: (a, b) => Number(fromLatin1(a) > fromLatin1(b)) - Number(fromLatin1(a) < fromLatin1(b)),
  /** @type {(value: unknown) => boolean} */
  isBuffer: (value) => value instanceof Bytes,
};

class TextEncoder {
  encode(text = "") {
    return new Uint8Array(utf8(`${text}`));
  }
}

class TextDecoder {
  /** @param {any} bytes */
  decode(bytes = []) {
    return fromUtf8(new Uint8Array(bytes)).replace(/^\ufeff/, "");
  }
}

const NUMBER_OPTION = /^(style|currency|useGrouping|minimumIntegerDigits|(min|max)imumFractionDigits)$/;
/** @type {Record<string, string>} */
const CURRENCIES = { EUR: "€", GBP: "£", USD: "$" };

/**
 * A number in the `en-US` locale, a half rounded away from zero.
 * @param {number | bigint} number
 * @param {Intl.NumberFormatOptions} options
 */
function formatNumber(number, options = {}) {
  if (typeof number === "number" && !Number.isFinite(number)) return `${number}`.replace("Infinity", "∞");
  const { style, currency = "", useGrouping = true, minimumIntegerDigits = 1 } = options;
  const symbol = style === "currency" ? CURRENCIES[currency.toUpperCase()] : "";
  const lacking = symbol === undefined ? `the currency ${currency}` : Object.keys(options).find((name) => !NUMBER_OPTION.test(name));
  if (lacking) throw new RangeError(`this engine cannot format a number with ${lacking}`);
  const [usualLeast, usualMost] = style === "currency" ? [2, 2] : style === "percent" ? [0, 0] : [0, 3];
  const least = options.minimumFractionDigits ?? Math.min(usualLeast, options.maximumFractionDigits ?? usualLeast);
  const most = options.maximumFractionDigits ?? Math.max(least, usualMost);

  const [, digits, fraction = "", exponent = "0"] = /(\d+)\.?(\d+)?(?:e(.+))?/.exec(`${number}`) ?? [];
  const shift = Number(exponent) - fraction.length + most + (style === "percent" ? 2 : 0);
  const [exact, power] = [BigInt(digits + fraction), 10n ** BigInt(Math.abs(shift))];
  const scaled = `${shift >= 0 ? exact * power : (exact + power / 2n) / power}`.padStart(most + minimumIntegerDigits, "0");
  const whole = scaled.slice(0, scaled.length - most);
  const decimals = scaled.slice(whole.length).replace(/0+$/, "").padEnd(least, "0");
  return [
    number < 0 || Object.is(number, -0) ? "-" : "",
    symbol,
    useGrouping ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole,
    decimals && `.${decimals}`,
    style === "percent" ? "%" : "",
  ].join("");
}

for (const type of [Number, BigInt]) {
  /** @type {(this: number, locale?: unknown, options?: Intl.NumberFormatOptions) => string} */
  const value = function (_locale, options) {
    return formatNumber(this.valueOf(), options);
  };
  Object.defineProperty(type.prototype, "toLocaleString", { value, writable: true, configurable: true });
}

/** @type {(locale?: unknown, options?: Intl.NumberFormatOptions) => object} */
const NumberFormat = function (_locale, options) {
  return { format: (/** @type {number} */ number) => formatNumber(number, options) };
};

/** Graphemes only: a flag, or a character with its marks and the emoji joined to it. */
class Segmenter {
  /** @param {string} input */
  segment(input) {
    const graphemes = /\r\n|\p{RI}{2}|[^](?:\u200d\p{Extended_Pictographic}|[\p{M}\p{Emoji_Modifier}\u{e0020}-\u{e007f}]|\u200d)*/gu;
    return Array.from(input.matchAll(graphemes), ({ 0: segment, index }) => ({ segment, index, input }));
  }
}

/** @type {Set<{ due: number, call: () => void }>} */
const timers = new Set();
let now = 0;

/** No time passes. Timers fire in order, once the promises before them have had their turns. */
async function fireNextTimer() {
  for (let turn = 0; turn < 32; turn++) await null;
  if (timers.size === 0) return;
  const next = [...timers].reduce((first, timer) => (timer.due < first.due ? timer : first));
  timers.delete(next);
  now = next.due;
  next.call();
}

/** @type {(call: (...args: unknown[]) => void, delay?: number, ...args: unknown[]) => object} */
const setTimeout = (call, delay = 0, ...args) => {
  const timer = { due: now + delay, call: () => call(...args) };
  timers.add(timer);
  fireNextTimer();
  return timer;
};

/** Defines `RegExp.$1` and its kin. It slows every match, so only code that may read them gets it. */
export function rememberMatches() {
  const { exec } = RegExp.prototype;
  let last = /** @type {RegExpExecArray} */ (/^/.exec(""));
  RegExp.prototype.exec = function (text) {
    const match = exec.call(this, text);
    last = match ?? last;
    return match;
  };
  /** @type {(names: string[], get: () => string) => void} */
  const define = (names, get) => names.forEach((name) => Reflect.defineProperty(RegExp, name, { get }));
  for (let group = 1; group <= 9; group++) define([`$${group}`], () => last[group] ?? "");
  define(["input", "$_"], () => last.input);
  define(["lastMatch", "$&"], () => last[0]);
  define(["lastParen", "$+"], () => last.slice(1).pop() ?? "");
  define(["leftContext", "$`"], () => last.input.slice(0, last.index));
  define(["rightContext", "$'"], () => last.input.slice(last.index + last[0].length));
}

/** @type {(a: any, b: any) => boolean} */
function isDeepStrictEqual(a, b) {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (a instanceof Date) return Object.is(+a, +b);
  if (a instanceof RegExp) return `${a}` === `${b}`;
  if (a instanceof Map || a instanceof Set) {
    const unmatched = [...b];
    for (const item of a) {
      const at = unmatched.findIndex((other) => isDeepStrictEqual(item, other));
      if (at < 0) return false;
      unmatched.splice(at, 1);
    }
    return unmatched.length === 0;
  }
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length || (Array.isArray(a) && a.length !== b.length)) return false;
  return keys.every((key) => Object.hasOwn(b, key) && isDeepStrictEqual(a[key], b[key]));
}

/** Stands in for any of Node's modules. An answer's own tests decide nothing, so all else is a no-op. */
const anything = /** @type {any} */ (
  new Proxy(function () {}, {
    get(target, key) {
      if (key === "isDeepStrictEqual") return isDeepStrictEqual;
      return key === "then" ? undefined : key === Symbol.toPrimitive ? target : anything;
    },
  })
);
export const require = () => anything;

const CONSOLE = "assert count debug dir error group groupEnd info log table time timeEnd trace warn";

const globals = {
  Buffer,
  Intl: { Collator, NumberFormat, Segmenter },
  TextDecoder,
  TextEncoder,
  clearTimeout: (/** @type {any} */ timer) => void timers.delete(timer),
  console: Object.fromEntries(CONSOLE.split(" ").map((name) => [name, nothing])),
  global: globalThis,
  process: { argv: [], env: {}, getBuiltinModule: require, stderr: { write: nothing }, stdout: { write: nothing } },
  setImmediate: (/** @type {() => void} */ call) => setTimeout(call),
  setTimeout,
  structuredClone: (/** @type {unknown} */ value) => clone(value, new Map()),
};
for (const [name, value] of Object.entries(globals)) {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}
