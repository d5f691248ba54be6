// The page of a browser that the command line has started.
import { relay } from "./uwgpu/relay.js";

await relay(document.body.dataset.mailbox);
window.close();
