// Constraint search: shade cells so that every row and column reaches its weighted total.
// A solver proves the answer unique. Each row is a bit mask, with column 0 in the lowest bit.

/** @typedef {{ weights: number[], totals: number[] }} Lines */

/** @type {(weights: number[], shaded: (at: number) => number) => number} */
const total = (weights, shaded) => weights.reduce((sum, weight, at) => sum + weight * shaded(at), 0);

/**
 * Every subset's sum, by mask.
 * @param {number[]} weights
 */
const subsetSums = (weights) => weights.reduce((sums, weight) => [...sums, ...sums.map((sum) => sum + weight)], [0]);

/**
 * A solution other than `known`, if there is one.
 * @type {(choices: number[][], columns: Lines, known: number[]) => number[] | undefined}
 */
function anotherSolution(choices, { weights, totals }, known) {
  const n = known.length;
  // What the rows above row y can still add to a column.
  const reachable = weights.map((_, y) => new Set(subsetSums(weights.slice(0, y))));
  const rows = [...known];

  /** @type {(y: number, owed: number[]) => boolean} */
  const fill = (y, owed) => {
    if (y < 0) return rows.some((row, at) => row !== known[at]);
    let must = 0;
    let may = 0;
    for (let x = 0; x < n; x++) {
      if (!reachable[y].has(owed[x])) must |= 1 << x;
      if (reachable[y].has(owed[x] - weights[y])) may |= 1 << x;
    }
    for (const row of choices[y]) {
      if (must & ~row || row & ~may) continue;
      rows[y] = row;
      if (fill(y - 1, owed.map((sum, x) => sum - weights[y] * ((row >> x) & 1)))) return true;
    }
    return false;
  };
  return fill(n - 1, totals) ? rows : undefined;
}

/** @type {import("./exam").Generate} */
export function generate(rng, level) {
  const n = level + 3;
  const numbers = Array.from({ length: n + 3 }, (_, at) => at + 1);
  const across = rng.sample(numbers, n);
  // The solver starts at the bottom, where the heaviest rows leave it the fewest choices.
  const down = rng.sample(numbers, n).sort((a, b) => a - b);
  const rows = down.map(() => rng.between(1, 2 ** n - 2));
  const sums = subsetSums(across);
  const columns = { weights: down, totals: across.map((_, x) => total(down, (y) => (rows[y] >> x) & 1)) };

  // Reveal a cell on which two solutions differ, until one is left.
  const choices = rows.map((row) => [...sums.keys()].filter((mask) => sums[mask] === sums[row]));
  const given = [];
  for (let other; (other = anotherSolution(choices, columns, rows)); ) {
    const differences = other.map((row, y) => row ^ rows[y]);
    const y = rng.pick([...rows.keys()].filter((at) => differences[at]));
    const x = rng.pick([...across.keys()].filter((at) => (differences[y] >> at) & 1));
    choices[y] = choices[y].filter((row) => !(((row ^ rows[y]) >> x) & 1));
    given.push(`\nThe cell in row ${y + 1}, column ${x + 1} is ${(rows[y] >> x) & 1 ? "shaded" : "not shaded"}.`);
  }

  const prompt = `Some cells of a grid with ${n} rows and ${n} columns are shaded. Rows count from 1 at the top, and columns from 1 at the left.

The columns have these weights, from the left: ${across.join(", ")}
The rows have these weights, from the top: ${down.join(", ")}

A row's total is the sum of the column weights of its shaded cells. A column's total is the sum of the row weights of its shaded cells.

The rows' totals, from the top: ${rows.map((row) => sums[row]).join(", ")}
The columns' totals, from the left: ${columns.totals.join(", ")}${given.join("")}

Exactly one shading fits. List its rows, top row first, each written as ${n} digits with no spaces: 1 for a shaded cell and 0 for any other.`;
  return { prompt, answer: rows.map((row) => across.map((_, x) => (row >> x) & 1).join("")) };
}
