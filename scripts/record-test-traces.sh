#!/usr/bin/env bash
# Records the traces that tests/cli/test_recorded*.sh read. It needs a Hopper GPU, nvcc, PyTorch, CuPy, JAX and a
# finished `make all test-programs`. A trace holds the paths of the programs, so run it in a copy of the project at /gputime.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

build=$(realpath "${GT_BUILD:-build}")
work=$build/recorded
rm -rf "$work" && mkdir -p "$work/traces"
nvcc -O2 -g -arch=native -Icommon -DGT_HAVE_NVTX tests/programs/planted.cu -o "$work/planted" &
nvcc -O2 -g -arch=native -Icommon -rdc=true tests/programs/nested/nested.cu -o "$work/nested"
wait $!

# record NAME PROGRAM...: some of the programs fail on purpose.
record() {
    "$build/bin/gputime" profile --save "$work/traces/$1" -- "${@:2}" >"$work/$1.log" 2>&1 || [[ $1 == fault ]] ||
        die "could not record $1." "$(tail -n 5 "$work/$1.log")"
}

for habit in "poll 20" "managed 12" "dependent 20" "fault 3000" "bracketed 20" "host-work 20" "quit 100" "graph 100"; do
    record "${habit% *}" "$work/planted" "${habit% *}" "${habit#* }"
done
record nested "$work/nested"
record torch python3 tests/programs/pairs/with_torch.py --steps 20
record cupy python3 tests/programs/pairs/with_cupy.py --steps 12
record jax python3 tests/programs/pairs/with_jax.py --steps 100
tar --directory "$work/traces" --owner 0 --group 0 --create --gzip --file tests/data/traces/h100.tar.gz .

"$build/bin/gputime" profile --save "$work/bounds" -- "$build/tests/programs/bounds" 2>"$work/bounds.log"
xz -9e --stdout "$work"/bounds/*.trace >tests/data/traces/bounds.trace.xz

rm -r "${work:?}/traces" && mkdir "$work/traces"
for loop in convolve generate compiled loader producer busy_host ranges green together; do
    record "$loop" python3 tests/programs/models/loops.py "$loop"
done
python3 tests/programs/models/loops.py convolve --torch-profiler >"$work/traces/convolve/torch-profiler.txt"
tar --directory "$work/traces" --owner 0 --group 0 --create --xz --file tests/data/traces/loops.tar.xz .
