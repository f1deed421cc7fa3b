// Many right answers: place queens on a board with closed squares. `check` accepts any placing
// that keeps the rules, using the `data` that `generate` returned beside its own answer.

const SIZES = [6, 8, 10, 13, 16];

/**
 * Whether a queen in the next row, in this column, is safe from those in the rows above.
 * @type {(placed: number[], column: number) => boolean}
 */
const safe = (placed, column) =>
  placed.every((other, row) => other !== column && Math.abs(other - column) !== placed.length - row);

/**
 * Places queens at random, and starts again at a dead end. That is quicker than backtracking.
 * @type {(rng: import("./exam").Rng, columns: number[]) => number[]}
 */
function place(rng, columns) {
  /** @type {number[]} */
  let placed = [];
  let free = [...columns];
  while (free.length > 0) {
    const first = rng.int(free.length);
    const at = free.findIndex((_, tried) => safe(placed, free[(first + tried) % free.length]));
    if (at < 0) [placed, free] = [[], [...columns]];
    else placed.push(...free.splice((first + at) % free.length, 1));
  }
  return placed;
}

/** @type {import("./exam").Generate} */
export function generate(rng, level) {
  if (level > SIZES.length) throw new RangeError(`this family has levels 1 to ${SIZES.length}`);
  const n = SIZES[level - 1];
  const columns = Array.from({ length: n }, (_, at) => at + 1);
  const answer = place(rng, columns);
  // Closing squares at random rules out the well-known patterns.
  const board = answer.map((queen) => columns.map((column) => (column !== queen && rng.int(5) < 2 ? "#" : ".")).join(""));

  const prompt = `Here is a board of ${n} rows and ${n} columns, top row first. A "." is an open square and a "#" is a closed one.

${board.join("\n")}

Place ${n} queens on open squares so that no two share a row, a column or a diagonal. Closed squares do not shield one queen from another. There may be several ways to do it, and any one will do.

For each row from the top, give the column of its queen. Columns count from 1 at the left.`;
  return { prompt, answer, data: board };
}

/** @type {(answer: number[], expected: number[], question: { data: string[] }) => boolean} */
export function check(answer, expected, { data: board }) {
  return (
    answer.length === expected.length &&
    answer.every((column, row) => board[row][column - 1] === "." && safe(answer.slice(0, row), column))
  );
}
