#!/bin/sh
# A regression gate for CI: fails if a kernel is wrong, or slower than at an earlier commit.
# Both commits are measured now, on this machine, so no stored baseline can go stale.
#
#     sh gate.sh origin/main kernels/blur.py [PERCENT [OPTIONS OF uwgpu run...]]
#
# Standard output is Markdown, for a pull request or a job summary.
set -eu
base=$1 kernel=$2 percent=${3:-5}
shift $(($# < 3 ? $# : 3))

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive --output "$work/base.tar" "$base"
tar -xf "$work/base.tar" -C "$work"

uwgpu run "$work/$kernel" --samples 20 --json "$work/base.json" "$@" >&2
# A wrong result fails this run too, but the comparison is what reports it.
uwgpu run "$kernel" --pin "$work/base.json" --json "$work/new.json" "$@" >&2 || true
uwgpu compare "$work/base.json" "$work/new.json" --fail-over "$percent" --markdown
