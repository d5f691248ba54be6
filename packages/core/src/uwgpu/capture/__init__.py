"""Records the compute work of a web page, and writes it as benchmarks.

`browsing` runs the page under the scripts in `recorder/`, whose `messages` make a `Recording`.
`kernels` and `sequence` turn that into `Replay`s, and `script` and `folder` write those out.
The written file uses only `snapshots`, which therefore also runs in a browser.
"""
