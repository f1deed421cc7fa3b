// Sorts as Node does. Engines agree on a comparator that is consistent, but `a < b ? -1 : 1` is
// not, and its ties then fall as the algorithm happens to leave them. `+` refuses a BigInt.

/** @typedef {(a: any, b: any) => number} Compare */

const nativeSort = Array.prototype.sort;

/**
 * Sorts the items from `low`: the run that is there, extended by binary insertion to at least
 * `least` items. Returns its end.
 * @type {(items: any[], low: number, least: number, compare: Compare) => number}
 */
function sortRun(items, low, least, compare) {
  const length = items.length;
  if (low + 1 === length) return length;
  const descending = +compare(items[low + 1], items[low]) < 0;
  let end = low + 2;
  while (end < length && +compare(items[end], items[end - 1]) < 0 === descending) end++;
  for (let i = low, j = end - 1; descending && i < j; i++, j--) {
    const item = items[i];
    items[i] = items[j];
    items[j] = item;
  }
  for (const stop = Math.min(length, low + least); end < stop; end++) {
    const item = items[end];
    let left = low;
    for (let right = end; left < right; ) {
      const middle = (left + right) >> 1;
      if (+compare(item, items[middle]) < 0) right = middle;
      else left = middle + 1;
    }
    for (let i = end; i > left; i--) items[i] = items[i - 1];
    items[left] = item;
  }
  return end;
}

/** @type {(items: any[], low: number, middle: number, high: number, compare: Compare) => void} */
function merge(items, low, middle, high, compare) {
  const left = items.slice(low, middle);
  for (let i = 0, j = middle, to = low; i < left.length; to++) {
    items[to] = j < high && +compare(items[j], left[i]) < 0 ? items[j++] : left[i++];
  }
}

/** @type {(items: any[], compare: Compare) => void} */
function sortDense(items, compare) {
  // TimSort's shortest run: under 64 items, all of them.
  let least = items.length;
  while (least >= 64) least = (least + 1) >> 1;
  let ends = [0];
  for (let low = 0; low < items.length; ) ends.push((low = sortRun(items, low, least, compare)));
  while (ends.length > 2) {
    for (let i = 2; i < ends.length; i += 2) merge(items, ends[i - 2], ends[i - 1], ends[i], compare);
    ends = ends.filter((_, i, all) => i % 2 === 0 || i === all.length - 1);
  }
}

const methods = {
  /** @type {(this: any[], compare?: Compare) => any[]} */
  sort(compare) {
    if (typeof compare !== "function") return nativeSort.call(this, compare);
    const length = this.length;
    const items = [];
    let present = 0;
    for (let i = 0; i < length; i++) {
      const item = this[i];
      if (item !== undefined) items.push(item);
      if (item !== undefined || i in this) present++;
    }
    sortDense(items, compare);
    // Undefined goes last, and holes after that.
    for (let i = 0; i < present; i++) this[i] = items[i];
    for (let i = present; i < length; i++) Reflect.deleteProperty(this, i);
    return this;
  },
  /** @type {(this: any[], compare?: Compare) => any[]} */
  toSorted(compare) {
    return methods.sort.call(Array.from(this), compare);
  },
};
Object.assign(Array.prototype, methods);
