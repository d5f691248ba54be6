import { operand, random } from "./data.js";
import { defaultDevice, grad, init, jit, lax, nn, numpy as np } from "./jax/index.js";

await init("webgpu");
defaultDevice("webgpu");

const given = (shape, value) => np.array(operand(shape, value), { shape });
const any = (...shape) => np.array(random(shape), { shape });
const compiled = (operation, ...operands) => jit(operation)(...operands).blockUntilReady();

export const matmul = ({ n }) => compiled(np.matmul, given([n, n], 1), given([n, n], 2));
export const softmax = ({ rows, columns }) =>
  compiled((x) => nn.softmax(x), given([rows, columns], 1));
export function convolution({ n }) {
  const convolve = (image, weights) => lax.conv(image, weights, [1, 1], "SAME");
  return compiled(convolve, given([1, 1, n, n], 1), given([1, 1, 3, 3], 2));
}

/** A small network with its gradient, and some operations that it lacks. */
export async function tour() {
  const loss = (w, x) => np.mean(np.square(np.tanh(np.matmul(x, w))));
  const outputs = [
    jit(grad(loss))(any(64, 32), any(48, 64)),
    nn.softmax(np.matmul(any(32, 64), any(64, 40))),
    nn.relu(lax.conv(any(2, 3, 16, 16), any(8, 3, 3, 3), [1, 1], "SAME")),
    nn.gelu(any(1000)),
    np.argmax(any(16, 100), 1),
    np.cumsum(any(100)),
    np.sort(any(256)),
    np.concatenate([any(8, 12), np.sin(any(8, 20))], 1),
    np.sum(np.exp(any(30, 50)).transpose(), 1),
  ];
  for (const output of outputs) await output.data();
}
