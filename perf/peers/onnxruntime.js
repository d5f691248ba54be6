import { operand, random } from "./data.js";
import * as ort from "./ort.jspi.min.mjs";

ort.env.wasm.numThreads = 1;

// Just enough of protocol buffers to write an ONNX model: fields of numbers, text and messages.
const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
function field(number, value) {
  if (typeof value === "number") return [...varint(8 * number), ...varint(value)];
  const bytes = typeof value === "string" ? [...new TextEncoder().encode(value)] : value;
  return [...varint(8 * number + 2), ...varint(bytes.length), ...bytes];
}
const message = (fields) =>
  Object.entries(fields).flatMap(([number, values]) => values.flatMap((v) => field(+number, v)));
const FLOAT = 1;
const [INT, INTS] = [2, 7];
const attribute = ([name, value]) =>
  message(
    Array.isArray(value)
      ? { 1: [name], 8: value, 20: [INTS] }
      : { 1: [name], 3: [value], 20: [INT] },
  );
function tensorInfo(name, shape) {
  const sides = shape ? [message({ 1: shape.map((side) => field(1, side)) })] : [];
  return message({ 1: [name], 2: [field(1, message({ 1: [FLOAT], 2: sides }))] });
}

/** Runs a graph. A node is `[output, operator, inputs, attributes]`. */
async function run(inputs, nodes, outputs, options) {
  const graph = message({
    1: nodes.map(([output, operator, from, attributes = {}]) =>
      message({
        1: from,
        2: [output],
        3: [output],
        4: [operator],
        5: Object.entries(attributes).map(attribute),
      }),
    ),
    2: ["graph"],
    11: Object.entries(inputs).map(([name, tensor]) => tensorInfo(name, tensor.dims)),
    12: outputs.map((name) => tensorInfo(name)),
  });
  const model = Uint8Array.from(message({ 1: [8], 7: [graph], 8: [field(2, 17)] }));
  const session = await ort.InferenceSession.create(model, {
    executionProviders: ["webgpu"],
    ...options,
  });
  await session.run(inputs);
}

const given = (shape, value) => new ort.Tensor(operand(shape, value), shape);
const any = (...shape) => new ort.Tensor(random(shape), shape);
const one = (operator, inputs, attributes) =>
  run(inputs, [["y", operator, Object.keys(inputs), attributes]], ["y"], {
    preferredOutputLocation: "gpu-buffer",
  });
const SAME = { pads: [1, 1, 1, 1] };

export const matmul = ({ n }) => one("MatMul", { a: given([n, n], 1), b: given([n, n], 2) });
export const softmax = ({ rows, columns }) => one("Softmax", { x: given([rows, columns], 1) });
export const convolution = ({ n }) =>
  one("Conv", { x: given([1, 1, n, n], 1), w: given([1, 1, 3, 3], 2) }, SAME);

/** A small image classifier, and a block of attention. */
export function tour() {
  const inputs = {
    ...{ image: any(2, 3, 16, 16), filters: any(8, 3, 3, 3), depthwise: any(8, 1, 3, 3) },
    ...{ dense: any(10, 8), bias: any(10), x: any(48, 64), w: any(64, 64), gain: any(64) },
  };
  const nodes = [
    ["convolved", "Conv", ["image", "filters"], SAME],
    ["active", "Relu", ["convolved"]],
    ["pooled", "MaxPool", ["active"], { kernel_shape: [2, 2], strides: [2, 2] }],
    ["mixed", "Conv", ["pooled", "depthwise"], { ...SAME, group: 8 }],
    ["squashed", "Tanh", ["mixed"]],
    ["averaged", "GlobalAveragePool", ["squashed"]],
    ["flat", "Flatten", ["averaged"]],
    ["logits", "Gemm", ["flat", "dense", "bias"], { transB: 1 }],
    ["classes", "Softmax", ["logits"]],
    ["normal", "LayerNormalization", ["x", "gain"]],
    ["query", "MatMul", ["normal", "w"]],
    ["keys", "Transpose", ["x"]],
    ["scores", "MatMul", ["query", "keys"]],
    ["weights", "Softmax", ["scores"]],
    ["attended", "MatMul", ["weights", "x"]],
    ["residual", "Add", ["attended", "x"]],
    ["error", "Erf", ["residual"]],
    ["gate", "Sigmoid", ["residual"]],
    ["joined", "Concat", ["error", "gate"], { axis: 1 }],
    ["means", "ReduceMean", ["joined"], { axes: [1] }],
  ];
  return run(inputs, nodes, ["classes", "means"]);
}
