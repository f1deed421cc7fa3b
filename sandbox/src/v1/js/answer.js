// Loads a model's function and reports what it returns for each input.

import host from "exam:sandbox/host";
import { encode } from "./encode.js";
import { rememberMatches, require } from "./node.js";

/** @typedef {{ code: string, names: string[] }} Block */
/** @typedef {{ read: Record<string, () => any>, module: { exports: any }, error?: unknown }} Scope */

/**
 * Runs a block as Node runs a file. Its names are exposed first, so that a function outlives a
 * usage example that throws.
 * @param {Block} block
 * @param {Partial<Scope>} scope Filled in.
 */
function evaluate({ code, names }, scope) {
  const strict = /^\s*["']use strict/.test(code) ? '"use strict";' : "";
  const readers = names.map((name) => `${name}:()=>${name}`);
  const source = `${strict}arguments[3].read={${readers}};\n${code}`;
  const body = new Function("module", "exports", "require", source);
  const module = (scope.module = { exports: {} });
  try {
    body.call(module.exports, module, module.exports, require, scope);
  } catch (error) {
    scope.error = error;
  }
  return /** @type {Scope} */ (scope);
}

/**
 * Lends a block's names to the others. It runs only if one of them is used.
 * @param {Block} block
 * @param {Partial<Scope>} scope
 */
function lend(block, scope = {}) {
  const code = block.code.replace(/^\s*(export\s+(default\s+)?(?=[a-z])|export\s*\{[^}]*\}|import\s.*)/gm, "");
  for (const name of block.names) {
    /** @param {unknown} value */
    const set = (value) => Reflect.defineProperty(globalThis, name, { value, writable: true, configurable: true });
    const get = () => (scope.read ?? evaluate({ ...block, code }, scope).read)[name]();
    Reflect.defineProperty(globalThis, name, { get, set, configurable: true });
  }
}

/**
 * @param {Scope} scope
 * @param {string} name
 */
function find({ read, module, error }, name) {
  let declared;
  try {
    declared = read[name]();
  } catch {
    // It may be exported without being declared.
  }
  const found = [declared, module.exports?.[name], module.exports].find((value) => typeof value === "function");
  if (found) return found;
  throw error ?? new ReferenceError(`no function named ${name} is defined`);
}

/**
 * @param {Block} main
 * @param {string} name
 * @param {Partial<Scope>} scope
 */
async function asModule(main, name, scope) {
  // The host serves `main` under this name, with one more export that reads the function.
  const path = "answer.js";
  const namespace = await import(path);
  scope.read = Object.fromEntries(main.names.map((name) => [name, () => namespace[name]]));
  const exports = namespace[name] ?? namespace.default;
  return find({ read: { [name]: namespace.__answer }, module: { exports } }, name);
}

/** @param {{ function: string, main: Block, others: Block[], inputs: unknown[][] }} task */
export async function answer({ function: name, main, others, inputs }) {
  /** @type {Partial<Scope>} */
  const scope = {};
  if ([main, ...others].some(({ code }) => code.includes("RegExp.") || code.includes("RegExp["))) rememberMatches();
  if (others.length > 0) {
    for (const block of others) lend(block);
    lend({ code: "", names: main.names.filter((other) => other !== name) }, scope);
  }
  let loaded;
  try {
    loaded = evaluate(others.length > 0 ? main : { code: main.code, names: [name] }, scope);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  const solve = loaded ? find(loaded, name) : await asModule(main, name, scope);
  if (others.length > 0) Reflect.defineProperty(globalThis, name, { value: solve });
  for (const input of inputs) {
    const result = solve(...input);
    host.report(encode(result instanceof Promise ? await result : result));
  }
}
