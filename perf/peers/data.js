// Inputs for the libraries' pages.
export const count = (shape) => shape.reduce((product, side) => product * side, 1);

/** An operand of a timed task. perf/peers.py knows it by its value, and puts random data there. */
export const operand = (shape, value) => new Float32Array(count(shape)).fill(value);

let seed = 1;
/** Repeatable values from -1 to 1. */
export const random = (shape) =>
  Float32Array.from(
    { length: count(shape) },
    () => (seed = (seed * 48271) % 2147483647) / 2 ** 30 - 1,
  );
