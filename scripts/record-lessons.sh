#!/usr/bin/env bash
# Records what the lessons' programs print, as they stand and as each exercise changes them, and a trace of each, so
# that the lessons can be done without a GPU. It needs a GPU, nvcc and a finished `make`.
#
#   scripts/record-lessons.sh [LESSON]...     for example 3-sgemm; all of them if none is named
#   scripts/record-lessons.sh --build-only    for CUDA_ARCH=90, say, on a node without the GPU
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

build=$(realpath "${GT_BUILD:-build}")
programs=$build/lessons/recorded
recorded=$PWD/docs/lessons/recorded

# A name is a lesson's, with what it records after a dot. The rest of the line is the edit, for sed. A trace has a
# record for every call, so those are of shortened programs.
edits() {
    cat <<'END'
1-clocks
1-clocks.blocking
1-clocks.one-sample s/SAMPLES = 101/SAMPLES = 1/
1-clocks.trace      s/SAMPLES = 101/SAMPLES = 25/; s/length_us = 1;/length_us = 1000;/
2-spectrum
2-spectrum.n-1024   s/N = 512/N = 1024/
2-spectrum.pinned   s/printf("frames/CHECK(cudaHostRegister(samples, sizeof samples, 0)); CHECK(cudaHostRegister(power, sizeof power, 0)); &/
2-spectrum.trace    s/FRAMES = 4096/FRAMES = 128/; s/batch <= FRAMES/batch <= 1/
3-sgemm
3-sgemm.n-2048      s/N = 4096/N = 2048/
3-sgemm.cold        /warm-up/d
3-sgemm.trace       /^    time_on_host(true/d; /^    time_by_events/s/^/if (0)/; s/time_on_host(true, NULL)/time_on_host(false, NULL)/
4-reduce
4-reduce.zero-copy  s/threads>>>(values/threads>>>(host_values/
4-reduce.no-wait    /the host wants each/d
4-reduce.trace      s/RUNS = 500/RUNS = 200/; s/threads <= 1024/threads <= 16/
5-training
5-training.epochs-512 s/EPOCHS = 2048/EPOCHS = 512/
5-training.target   s/TARGET_RMS = 0;/TARGET_RMS = 0.01;/
5-training.trace    s/EPOCHS = 2048/EPOCHS = 400/; /^    train(\(256\|NEVER\)/d
6-faster
6-faster.trace      s/PROCESSES = 5/PROCESSES = 0/; s/LOAD_US = 1200e3/LOAD_US = 300e3/; /"zeros"/d
8-bounds
8-bounds.trace      s/LAUNCHES = 5/LAUNCHES = 2/; /^    compare(/d
8-bounds.warps.trace s/LAUNCHES = 5/LAUNCHES = 2/; /^    climb(/d
END
}

# Builds a program unless it is there, and from the same source. Lesson 8's includes the SGEMM's rungs.
build_program() {
    local name=$1 edit=$2 source=docs/lessons/${1%%.*}.cu edited
    edited=$(sed -e "$edit" "$source")
    [[ -z $edit || $edited != "$(<"$source")" ]] || die "the edit for $name no longer changes $source."
    [[ ! -x $programs/$name || $edited != "$(<"$programs/$name.cu")" ||
        $(find benchmarks/sgemm -newer "$programs/$name") ]] || return 0
    rm -f "$programs/$name"
    echo "$edited" >"$programs/$name.cu"
    nvcc -O2 -w -arch="${CUDA_ARCH:+sm_}${CUDA_ARCH:-native}" -Icommon -Ibenchmarks "$programs/$name.cu" \
        -o "$programs/$name" -Xlinker --as-needed -lcufft -lcublas
}

# A recording is replaced only by one that succeeded. A trace with lines would hold paths of this machine.
record() {
    local name=$1 blocking=0
    [[ $name != *.blocking ]] || blocking=1
    rm -rf "$programs/new"
    if [[ $name == *.trace ]]; then
        (cd "$programs" && "$build/bin/gputime" profile --no-lines --save new -- "./$name" >/dev/null)
        install -m 644 "$programs"/new/*.trace "$recorded/$name"
    else
        CUDA_LAUNCH_BLOCKING=$blocking "$programs/$name" | tee "$programs/new"
        mv "$programs/new" "$recorded/$name.txt"
    fi
}

# A page shows its program's output in the block that follows the line "<!-- recorded -->".
show_on_page() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -i -e '/^<!-- recorded -->$/,/^```$/ { /^```text$/r '"docs/lessons/recorded/$1.txt" -e '/^\(<!--\|```\)/!d }' \
        "docs/lessons/$1.md"
}

build_only=false
[[ ${1:-} != --build-only ]] || { build_only=true && shift; }
(($#)) || mapfile -t all < <(basename -s .cu docs/lessons/*.cu)
mkdir -p "$programs" "$recorded"
for lesson in "${all[@]}" "$@"; do
    [[ -f docs/lessons/$lesson.cu ]] || die "there is no lesson named $lesson." "Name one as docs/lessons/ does: 3-sgemm"
    while read -r -u 3 name edit; do
        [[ ${name%%.*} == "$lesson" ]] || continue
        echo "== $name"
        build_program "$name" "$edit"
        $build_only || record "$name"
    done 3< <(edits)
    $build_only || show_on_page "$lesson"
done
$build_only || nvidia-smi --id=0 --query-gpu=name,driver_version --format=csv >"$recorded/gpu.csv"
