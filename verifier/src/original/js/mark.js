// Extracts each reply's answer and checks it, with the archive's own functions.

import questions from "exam:input";
import { extractAnswer } from "src/extract.ts";
import { FAMILIES } from "src/families.ts";
import { calls } from "src/sandbox.ts";

export async function generate() {
  const cases = [];
  for (const { at, canonical, text, answer, known } of questions) {
    const family = FAMILIES[at];
    // A later round has no text: its answer has been found already.
    const extracted = text === null ? answer : extractAnswer(family.id, text);
    calls.known = new Map(known);
    calls.wanted = new Set();
    let correct = false;
    try {
      correct = extracted === answer && Boolean(await family.check(answer, canonical));
    } catch (error) {
      if (calls.wanted.size === 0) throw error;
    }
    cases.push({ extracted, correct, wanted: [...calls.wanted] });
  }
  return { cases };
}
