import { IN, OUT, buffer, dispatch, kernel, ramp, read, submit, COPY_SRC, STORAGE } from "./gpu.js";

const y = buffer(256, STORAGE | COPY_SRC);
submit((encoder) =>
  dispatch(encoder, kernel("in worker", [IN, OUT], "y[i] = -x[i];"), [buffer(ramp(64)), y]),
);
postMessage((await read(y))[1]);
