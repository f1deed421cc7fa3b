// Node's default collation for Latin text: by letter, then by accent, then by case.
// The engine's own `localeCompare` orders by code point.

const PUNCTUATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%";
const BEFORE_DIGITS = `${PUNCTUATION}\`^+<=>|~$`;
const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335";
/** @type {Record<string, string>} Letters that Unicode does not decompose. */
const SPELLED = { ß: "s\u036fs", æ: "a\u036fe", œ: "o\u036fe", ø: "o\u0338", ł: "l\u0335", đ: "d\u0335" };
const LEVELS = { base: 1, accent: 2, case: 3, variant: 3 };

const unit = String.fromCharCode;

/**
 * A string whose order by code unit is the collation's order.
 * @param {string} text
 * @param {Intl.CollatorOptions} options
 */
function sortKey(text, { numeric, sensitivity = "variant", caseFirst, ignorePunctuation }) {
  let [letters, accents, cases] = ["", "", ""];
  for (const piece of text.normalize("NFD").match(numeric ? /\d+|[^]/gu : /[^]/gu) ?? []) {
    const lower = piece.toLowerCase();
    if (numeric && piece >= "0" && piece < ":") {
      const digits = piece.replace(/^0+/, "");
      letters += `0${unit(digits.length + 1)}${digits}`;
      accents += "\x01";
      continue;
    }
    for (const char of SPELLED[lower] ?? lower) {
      const rank = BEFORE_DIGITS.indexOf(char);
      if (rank < 0 ? char < " " || char === "\x7f" : ignorePunctuation && rank < PUNCTUATION.length) continue;
      if (char >= "\u0300" && char <= "\u036f") {
        accents += ACCENTS.includes(char) ? unit(ACCENTS.indexOf(char) + 2) : char;
        continue;
      }
      letters += rank < 0 ? char : unit(rank + 1);
      accents += "\x01";
      cases += (piece === lower) === (caseFirst === "upper") ? "\x02" : "\x01";
    }
  }
  return [letters, sensitivity === "case" ? "" : accents, cases].slice(0, LEVELS[sensitivity]).join("\0");
}

/** @type {Map<string, Map<string, string>>} Sorting asks for each key many times. */
const keys = new Map();

/** @param {Intl.CollatorOptions} options */
function comparer(options = {}) {
  const settings = `${options.numeric} ${options.sensitivity} ${options.caseFirst} ${options.ignorePunctuation}`;
  const known = keys.get(settings) ?? new Map();
  keys.set(settings, known);
  /** @param {string} text */
  const keyOf = (text) => {
    if (known.size > 100_000) known.clear();
    return known.get(text) ?? known.set(text, sortKey(text, options)).get(text);
  };
  return (/** @type {unknown} */ a, /** @type {unknown} */ b) => {
    const left = keyOf(`${a}`);
    const right = keyOf(`${b}`);
    return left < right ? -1 : left > right ? 1 : 0;
  };
}

const byDefault = comparer();

Object.assign(String.prototype, {
  /** @type {(this: string, other: string, locale?: unknown, options?: Intl.CollatorOptions) => number} */
  localeCompare(other, _locale, options) {
    return (options ? comparer(options) : byDefault)(this, other);
  },
});

/** @type {(locale?: unknown, options?: Intl.CollatorOptions) => object} */
export const Collator = function (_locale, options) {
  return { compare: comparer(options) };
};
