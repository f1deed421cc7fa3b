// Long exact simulation: a cellular automaton on a torus, with a rule drawn for each question.
// One slip anywhere spreads, and the answer is the whole final grid.

const SIZES = [5, 6, 7, 8, 10];
const STEPS = [1, 3, 5, 8, 12];

/** @typedef {{ born: number[], survives: number[] }} Rule */

/** @type {(grid: number[][], rule: Rule) => number[][]} */
function step(grid, { born, survives }) {
  const n = grid.length;
  return grid.map((row, y) => {
    const above = grid[(y + n - 1) % n];
    const below = grid[(y + 1) % n];
    const columns = row.map((cell, x) => above[x] + cell + below[x]);
    return row.map((cell, x) => {
      const neighbours = columns[(x + n - 1) % n] + columns[x] + columns[(x + 1) % n] - cell;
      return (cell ? survives : born).includes(neighbours) ? 1 : 0;
    });
  });
}

/** @param {number[][]} grid */
const rowsOf = (grid) => grid.map((row) => row.join(""));

/** @type {import("./exam").Generate} */
export function generate(rng, level) {
  if (level > SIZES.length) throw new RangeError(`this family has levels 1 to ${SIZES.length}`);
  const n = SIZES[level - 1];
  const steps = STEPS[level - 1];
  for (;;) {
    const rule = { born: rng.sample([2, 3, 4, 5, 6], 2).sort(), survives: rng.sample([1, 2, 3, 4, 5], 3).sort() };
    const start = Array.from({ length: n }, () => Array.from({ length: n }, () => rng.int(2)));
    let grid = start;
    const seen = new Set([String(grid)]);
    for (let done = 0; done < steps; done++) {
      grid = step(grid, rule);
      seen.add(String(grid));
    }

    // A grid that settles, empties or fills could be guessed without simulating it.
    const share = grid.flat().filter(Boolean).length / (n * n);
    if (seen.size <= steps || share < 0.25 || share > 0.75) continue;

    const prompt = `A grid has ${n} rows and ${n} columns. Each cell is alive (1) or dead (0). Here are its rows, top row first:

${rowsOf(start).join("\n")}

A cell's neighbours are the eight cells that touch it by a side or a corner. The grid wraps round: the top row touches the bottom row, and the left column touches the right column.

In one step, all cells change at the same moment:
- A dead cell comes alive if its number of live neighbours is one of ${rule.born.join(", ")}. Otherwise it stays dead.
- A live cell stays alive if its number of live neighbours is one of ${rule.survives.join(", ")}. Otherwise it dies.

List the rows of the grid after ${steps} ${steps === 1 ? "step" : "steps"}, top row first, each written as ${n} digits with no spaces.`;
    return { prompt, answer: rowsOf(grid) };
  }
}
