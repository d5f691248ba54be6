# Fails a pull request whose kernels are wrong, or clearly slower than those of its base.
# Save it as .github/workflows/gate.yml, and name your own benchmark files in KERNELS.
name: GPU gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  KERNELS: kernels/transpose.py

jobs:
  gpu:
    # A hosted runner has no GPU: there Mesa's software adapter checks the output, and the times
    # are a CPU's. For a GPU's times, name a runner that has one. Keep a self-hosted runner away
    # from the pull requests of forks, as a benchmark is a program.
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The gate needs the base commit too.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install a software adapter
        run: sudo apt-get update && sudo apt-get install --yes mesa-vulkan-drivers
      - name: Install µwgpu
        run: pip install -r requirements.txt # It names µwgpu, at a version of your choice.

      - name: Gate the pull request
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: uwgpu gate "$BASE" $KERNELS --fail-over 10

      - name: Record the commit, for `uwgpu history`
        if: github.event_name == 'push'
        run: uwgpu run $KERNELS --label runner=hosted --json "run-$GITHUB_SHA.json"
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push' && !cancelled()
        with:
          name: run-${{ github.sha }}
          path: run-*.json
