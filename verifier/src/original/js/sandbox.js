// Stands in for the archive's `sandbox.ts`. Nothing here can call out, so a call whose result is not
// known is noted. The host runs it in another instance, and has the answer checked again.

export const calls = { known: new Map(), wanted: new Set() };

export async function runSandboxed(code, inputs) {
  const call = JSON.stringify([code, inputs]);
  if (!calls.known.has(call)) calls.wanted.add(call);
  return calls.known.get(call) ?? null;
}
