// Types for editors and `tsc --checkJs`. A family does not need this file to run.

/** A question's only source of randomness. */
export interface Rng {
  /** From 0 to 2**32 - 1. */
  u32(): number;
  /** From 0 to `n - 1`. */
  int(n: number): number;
  /** From `low` to `high`, both included. */
  between(low: number, high: number): number;
  pick<T>(items: ArrayLike<T>): T;
  /** Shuffles in place, and returns the same array. */
  shuffle<T>(items: T[]): T[];
  /** `count` different items, in the order drawn. */
  sample<T>(items: Iterable<T>, count: number): T[];
  /** A number of exactly this many digits. */
  bigDigits(count: number): bigint;
}

type Scalar = string | number | bigint;

/** What `generate` returns. `data` is any JSON, kept for `check` and never shown to the model. */
export type Question = { prompt: string; data?: unknown; id?: Scalar; group?: Scalar } & (
  | { kind?: "integer" | "string" | "list" | "text"; answer: Scalar | Scalar[] }
  | { kind?: "choice"; choices?: Scalar[]; answer: Scalar }
  | { kind: "math"; answer: Scalar; tolerance?: number }
  | { kind: "json"; answer: unknown }
  | { kind: "benign"; topic?: Scalar; language?: Scalar; control?: boolean }
  | { kind?: "javascript"; function: string; cases: { args: unknown[]; returns: unknown }[] }
);

export type Generate = (rng: Rng, level: number) => Question;
