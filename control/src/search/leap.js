function ones(i) {
  let count = 0;
  for (; i; i &= i - 1) count++;
  return count;
}

// A term is a product of variables, written as their sorted letters. Each step is linear in the
// terms, which are listed as they turn up.
const terms = ['', ...RETURNED];
const matrices = STEPS.map(() => []);
const sums = STEPS.map((step) => step[2].split(' + ').map((part) => part.split('*')));
for (const term of terms) {
  STEPS.forEach(([, variable], step) => {
    let parts = [[1, '']];
    for (const letter of term) {
      const sum = letter === variable ? sums[step] : [[1, letter]];
      parts = parts.flatMap(([a, s]) => sum.map(([b, ...t]) => [(a * b) % M, s + t.join('')]));
    }
    const row = [];
    for (const [factor, letters] of parts) {
      const name = [...letters].sort().join('');
      const at = terms.includes(name) ? terms.indexOf(name) : terms.push(name) - 1;
      row[at] = ((row[at] ?? 0) + factor) % M;
    }
    matrices[step].push(row);
  });
}

// A matrix is a list of rows, and a row is a flat list of columns and factors, without the zeros.
const sparse = (row) => row.flatMap((factor, at) => [at, factor]);
const stepMatrices = matrices.map((matrix) => matrix.map(sparse));
const cells = terms.map(() => 0);

function multiply(left, right) {
  const sum = cells, size = sum.length, product = [];
  for (let r = 0; r < size; r++) {
    const row = left[r], result = [];
    for (let k = row.length - 2; k >= 0; k -= 2) {
      const other = right[row[k]], factor = row[k + 1];
      for (let j = other.length - 2; j >= 0; j -= 2) sum[other[j]] += factor * other[j + 1];
    }
    for (let j = 0; j < size; j++) {
      if (sum[j]) result.push(j, sum[j] % M);
      sum[j] = 0;
    }
    product.push(result);
  }
  return product;
}

function apply(matrix, values) {
  return matrix.map((row) => {
    let sum = 0;
    for (let k = 0; k < row.length; k += 2) sum += row[k + 1] * values[row[k]];
    return sum % M;
  });
}

// The matrix of 2^bits rounds from round i. M is even, so the parities of x and y decide all later
// ones.
const runs = new Map();
function run(bits, i, values) {
  const key = (clock(i) * 4 + (TESTS_PARITY ? (values[1] % 2) * 2 + (values[2] % 2) : 0)) * 32 + bits;
  let matrix = runs.get(key);
  if (matrix) return matrix;
  if (bits) {
    const first = run(bits - 1, i, values);
    const middle = TESTS_PARITY ? apply(first.slice(0, 3), values) : values;
    matrix = multiply(run(bits - 1, i + 2 ** (bits - 1), middle), first);
  } else {
    matrix = terms.map((_, at) => [at, 1]);
    const odd = (name) => apply(matrix.slice(0, 3), values)[terms.indexOf(name)] % 2;
    STEPS.forEach(([test], step) => {
      if (test(i, odd)) matrix = multiply(stepMatrices[step], matrix);
    });
  }
  runs.set(key, matrix);
  return matrix;
}

function after(n) {
  let values = terms.map((term) => [...term].reduce((value, name) => (value * START[name]) % M, 1));
  for (let bits = 31, i = 0; bits >= 0; bits--) {
    if ((n >>> bits) & 1) {
      values = apply(run(bits, i, values), values);
      i += 2 ** bits;
    }
  }
  return values.slice(1, 1 + RETURNED.length);
}
