#!/bin/sh
# A regression gate for CI: fails if a kernel is wrong, or slower than at an earlier commit.
# Both commits are measured now, on this machine, so no stored baseline can go stale.
#
#     sh gate.sh origin/main kernels/blur.py [PERCENT [OPTIONS OF uwgpu run...]]
#
# The options, such as -p n=4096 or --sweep, hold for both commits.
# Standard output is Markdown, for a pull request or a job summary.
set -eu
base=$1 kernel=$2 percent=${3:-5}
shift $(($# < 3 ? $# : 3))

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive --output "$work/base.tar" "$base"
tar -xf "$work/base.tar" -C "$work"

# Status 1 is a wrong or slow baseline, which the change may be there to mend.
uwgpu run "$work/$kernel" --samples 20 "$@" --json "$work/base.json" >&2 || [ $? -eq 1 ]

# --pin takes the points from the baseline, so the options that chose them go.
is_value=
for option do
    shift
    if [ "$is_value" ]; then is_value=; continue; fi
    case $option in
        -p | -w | --param | --workgroup) is_value=yes ;;
        -p* | -w* | --param=* | --workgroup=* | --sweep) ;;
        *) set -- "$@" "$option" ;;
    esac
done

# If this run fails, the comparison is still printed.
status=0
uwgpu run "$kernel" --pin "$work/base.json" "$@" --json "$work/new.json" >&2 || status=$?
uwgpu compare "$work/base.json" "$work/new.json" --fail-over "$percent" --markdown
exit $status
