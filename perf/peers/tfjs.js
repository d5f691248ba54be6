import { operand, random } from "./data.js";

for (const src of ["tf-core.min.js", "tf-backend-webgpu.es2017.min.js"]) {
  const script = Object.assign(document.createElement("script"), { src });
  await new Promise((onload) => document.head.append(Object.assign(script, { onload })));
}
// tfjs would otherwise look for a CPU backend for small tensors.
tf.env().set("WEBGPU_CPU_FORWARD", false);
await tf.setBackend("webgpu");

const given = (shape, value) => tf.tensor(operand(shape, value), shape);
const any = (...shape) => tf.tensor(random(shape), shape);
const finish = (tensor) => tensor.dataToGPU();

export const matmul = ({ n }) => finish(tf.matMul(given([n, n], 1), given([n, n], 2)));
export const softmax = ({ rows, columns }) => finish(tf.softmax(given([rows, columns], 1)));
export const convolution = ({ n }) =>
  finish(tf.conv2d(given([1, n, n, 1], 1), given([3, 3, 1, 1], 2), 1, "same"));

/** A small image classifier, and some operations that it lacks. */
export async function tour() {
  let x = tf.image.resizeBilinear(any(2, 20, 20, 3), [16, 16]);
  x = tf.relu(tf.conv2d(x, any(3, 3, 3, 8), 1, "same"));
  x = tf.batchNorm(tf.maxPool(x, 2, 2, "valid"), any(8), tf.add(tf.abs(any(8)), 0.5));
  x = tf.tanh(tf.depthwiseConv2d(x, any(3, 3, 8, 1), 1, "same"));
  const logits = tf.matMul(tf.reshape(x, [2, -1]), tf.mul(any(512, 10), 0.1));
  const [a, b] = [any(48, 64), any(64, 40)];
  const outputs = [
    tf.softmax(logits),
    tf.argMax(logits, 1),
    tf.sigmoid(tf.matMul(a, b)),
    tf.mean(tf.transpose(a), 1),
    tf.cumsum(any(100)),
    tf.concat([a, tf.sin(a)], 1),
    tf.gather(b, tf.tensor1d([3, 1, 60], "int32")),
    tf.pad(b, [
      [1, 2],
      [0, 3],
    ]),
    tf.topk(any(64), 4).values,
  ];
  for (const output of outputs) await output.data();
}
