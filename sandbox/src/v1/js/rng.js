// The draw primitives of the built-in families.

const RANGE = 2 ** 32;

/** @type {(items: unknown[], i: number, j: number) => void} */
function swap(items, i, j) {
  const item = items[i];
  items[i] = items[j];
  items[j] = item;
}

function random() {
  throw new TypeError("rng draws whole numbers; for a fraction, use rng.u32() / 2 ** 32");
}

/** @param {() => number} u32 */
export function makeRng(u32) {
  /** @type {(n: number, second?: unknown, third?: unknown) => number} */
  function int(n, second, third) {
    // As the callback of `map` it gets three arguments.
    if (second !== undefined && third === undefined) {
      throw new RangeError("rng.int takes one number; for a range, use rng.between");
    }
    if (!Number.isInteger(n) || n < 1 || n > RANGE) {
      throw new RangeError(`rng chooses among 1 to 2**32 whole numbers or items, not ${n}`);
    }
    const fair = RANGE - (RANGE % n);
    for (;;) {
      const drawn = u32();
      if (drawn < fair) return drawn % n;
    }
  }

  /** @type {(low: number, high: number) => number} */
  const between = (low, high) => {
    if (!Number.isSafeInteger(low) || !Number.isSafeInteger(high) || low > high) {
      throw new RangeError(`rng.between needs two whole numbers, the lower first, not ${low} and ${high}`);
    }
    return low + int(high - low + 1);
  };

  /** @type {<T>(items: ArrayLike<T>) => T} */
  const pick = (items) => {
    if (!items.length) throw new RangeError("rng.pick needs an array or a string that is not empty");
    return items[int(items.length)];
  };

  /** @type {<T>(items: T[]) => T[]} */
  const shuffle = (items) => {
    for (let i = items.length - 1; i > 0; i--) swap(items, i, int(i + 1));
    return items;
  };

  /** @type {<T>(items: Iterable<T>, count: number) => T[]} */
  const sample = (items, count) => {
    const all = [...items];
    if (!Number.isInteger(count) || count < 0 || count > all.length) {
      throw new RangeError(`rng.sample cannot take ${count} of ${all.length} items`);
    }
    for (let i = 0; i < count; i++) swap(all, i, i + int(all.length - i));
    return all.slice(0, count);
  };

  /** @param {number} count */
  const bigDigits = (count) => {
    if (!Number.isInteger(count) || count < 1) {
      throw new RangeError(`rng.bigDigits needs a number of digits, not ${count}`);
    }
    let digits = `${between(1, 9)}`;
    while (digits.length < count) digits += int(10);
    return BigInt(digits);
  };

  return { u32, int, between, pick, shuffle, sample, bigDigits, random };
}
