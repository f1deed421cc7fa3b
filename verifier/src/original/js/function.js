// Calls the function `f` that a model's script defines.

function call(code, inputs) {
  const { isFinite } = Number;
  const f = (0, eval)(`${code}\n;typeof f === "function" ? f : undefined`);
  const results = [];
  for (let at = 0; at < inputs.length; at++) {
    try {
      const result = f(inputs[at]);
      results[at] = isFinite(result) ? result : null;
    } catch {
      results[at] = null;
    }
  }
  return results;
}
