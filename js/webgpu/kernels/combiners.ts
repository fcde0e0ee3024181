// The ways in which a reduction makes one number of two.
import type { Shader } from "../graph/value.js";
import type { Scalar } from "../wgsl/storage.js";

const LEAST_INT = -(2 ** 31);
export const GREATEST_INT = 2 ** 31 - 1;

export interface Combiner {
  scalar: Scalar;
  identity: number;
  combine(a: string, b: string): string;
  /** The WGSL function that does the same across a subgroup. */
  acrossSubgroup?: string;
}

export const sumOf = (scalar: Scalar): Combiner => ({
  scalar,
  identity: 0,
  combine: (a, b) => `${a} + ${b}`,
  acrossSubgroup: "subgroupAdd",
});

export const productOf = (scalar: Scalar): Combiner => ({
  scalar,
  identity: 1,
  combine: (a, b) => `${a} * ${b}`,
});

export const maximumOf = (scalar: Scalar): Combiner => ({
  scalar,
  identity: scalar === "f32" ? -Infinity : LEAST_INT,
  combine: (a, b) => `${scalar === "f32" ? "greater" : "max"}(${a}, ${b})`,
});

export const minimumOf = (scalar: Scalar): Combiner => ({
  scalar,
  identity: scalar === "f32" ? Infinity : GREATEST_INT,
  combine: (a, b) => `${scalar === "f32" ? "lesser" : "min"}(${a}, ${b})`,
});

/** A maximum in which NaN need not win, since it reaches every result through the sum. */
export const PEAK: Combiner = {
  scalar: "f32",
  identity: -Infinity,
  combine: (a, b) => `max(${a}, ${b})`,
  acrossSubgroup: "subgroupMax",
};

export const identityOf = (shader: Shader, { scalar, identity }: Combiner): string =>
  scalar === "f32" ? shader.float(identity) : shader.int(identity);
