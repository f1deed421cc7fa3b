// known[depth] lists the ways in which the clock t gets back below PERIOD / 2^depth.
const known = [];

function oneRound(t, values) {
  const run = { low: 0, high: PERIOD, rounds: 1, matrix: null };
  const below = (mark) => {
    if (t < mark) run.high = Math.min(run.high, mark);
    else run.low = Math.max(run.low, mark);
    return t < mark;
  };
  for (const [test, matrix] of STEPS) {
    if (!test(below, values)) continue;
    run.matrix = run.matrix ? multiply(matrix, run.matrix) : matrix;
    values = linear(matrix, values);
  }
  run.shift = below(PERIOD - STRIDE) ? STRIDE : STRIDE - PERIOD;
  return run;
}

function comeBack(depth, t, values) {
  const bound = PERIOD >>> depth || 1;
  let low = 0, high = bound, shift = 0, rounds = 0, matrix;
  for (let left = PERIOD >>> depth ? 1 : 2; ; ) {
    const next = find(depth - 1, t + shift, values);
    low = Math.max(low, next.low - shift);
    high = Math.min(high, next.high - shift);
    shift += next.shift;
    rounds += next.rounds;
    matrix = matrix ? multiply(next.matrix, matrix) : next.matrix;
    if (t + shift >= bound) low = Math.max(low, bound - shift);
    else if (!--left) return { low, high: Math.min(high, bound - shift), shift, rounds, matrix };
    if (TESTS_PARITY) values = linear(next.matrix, values);
  }
}

// The modulus is even, so the parities of x and y decide all later ones.
function find(depth, t, values) {
  const runs = (known[depth * 4 + (TESTS_PARITY && (values[1] & 1) * 2 + (values[2] & 1))] ??= []);
  for (let i = 0; i < runs.length; i++) if (runs[i].low <= t && t < runs[i].high) return runs[i];
  const run = depth ? comeBack(depth, t, values) : oneRound(t, values);
  runs.push(run);
  return run;
}

function after(n) {
  let values = START, t = 0;
  for (let depth = 31 - Math.clz32(n); n > 0; ) {
    const run = find(depth, t, values);
    if (run.rounds > n) {
      depth--;
      continue;
    }
    values = apply(run.matrix, values);
    t += run.shift;
    n -= run.rounds;
  }
  return values.slice(1, 1 + VARIABLES);
}
