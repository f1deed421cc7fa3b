// JSON that loses nothing silently: `JSON.stringify` would turn NaN into null and a Map into {}.

const DEEPEST = 100;
const quote = JSON.stringify;
const { join } = Array.prototype;
const tagOf = Object.prototype.toString;

/**
 * @param {any} value
 * @param {(big: bigint) => string} big How to write a BigInt.
 * @returns {string}
 */
export function encode(value, big = String, depth = 0) {
  const type = typeof value;
  if (type === "number" && Number.isFinite(value)) {
    // The exponent tells the host that these digits are rounded.
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : `${value}`;
  }
  if (type === "string") return quote(value);
  if (type === "boolean" || value === null) return `${value}`;
  if (type === "bigint") return big(value);
  if (type !== "object") throw refusal(type === "number" ? value : type);
  if (depth > DEEPEST) throw refusal("a circular or very deep object");

  const parts = [];
  if (Array.isArray(value)) {
    // The usual result, which the engine writes several times faster. `every` skips holes.
    if (value.every(Number.isSafeInteger) && !value.includes(undefined)) return `[${join.call(value)}]`;
    for (let i = 0; i < value.length; i++) parts.push(encode(value[i], big, depth + 1));
    return `[${parts.join()}]`;
  }
  if (typeof value.toJSON === "function") return encode(value.toJSON(), big, depth + 1);
  const tag = tagOf.call(value);
  if (tag !== "[object Object]") throw refusal(tag.slice("[object ".length, -1));
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) parts.push(`${quote(key)}:${encode(value[key], big, depth + 1)}`);
  }
  return `{${parts.join()}}`;
}

/** @param {string} what */
function refusal(what) {
  return new TypeError(`the result holds ${what}, which is not JSON`);
}
