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
  if (bank.ids.some((id, at) => FAMILIES[at]?.id !== id)) {
    // No family has this place, which tells the host that the bank is not the archive's.
    const none = { at: bank.ids.length, family: "", prompt: "", canonical: "", display: "" };
    return { cases: Array.from({ length: bank.k }, () => ({ ...none })) };
  }
  const rng = { u32: () => stream.u32() };
  const open = bank.ids.map((_, at) => ({ at, left: bank.perFamily }));
  const cases = [];
  while (cases.length < bank.k) {
    const place = stream.int(open.length);
    const { at } = open[place];
    if (--open[place].left === 0) open.splice(place, 1);
    const { prompt, canonical } = FAMILIES[at].generate(rng);
    cases.push({ at, family: bank.ids[at], prompt, canonical });
  }
  for (const it of cases) it.display = shown(FAMILIES[it.at], it.canonical);
  return { cases };
}
