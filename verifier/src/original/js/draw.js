// The original tool's loop over a paper, on one stream of random numbers.

import bank from "exam:input";
import { FAMILIES } from "src/families.ts";

function shown(family, canonical) {
  try {
    return `${family.display(canonical)}`;
  } catch {
    return canonical;
  }
}

export function generate(stream) {
  const rng = { u32: () => stream.u32() };
  const open = bank.ids.map((_, at) => ({ at, left: bank.perFamily }));
  const cases = [];
  while (cases.length < bank.k) {
    const place = stream.int(open.length);
    const { at } = open[place];
    if (--open[place].left === 0) open.splice(place, 1);
    const family = FAMILIES[at];
    // The host holds each id to the bank's.
    const { prompt, canonical } = family?.id === bank.ids[at] ? family.generate(rng) : { prompt: "", canonical: "" };
    cases.push({ at, family: `${family?.id}`, prompt, canonical });
  }
  for (const it of cases) it.display = shown(FAMILIES[it.at], it.canonical);
  return { cases };
}
