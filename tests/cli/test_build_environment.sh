#!/usr/bin/env bash
# Variables that other tools export do not change what make builds, or where.
source tests/support/harness.sh

# Those that the manual says make takes from the environment, the paths of the developers' tools, and make's own.
readonly HONOURED='CUDA_HOME|CUDA_ARCH|PREFIX|DESTDIR|CC|AR|(C|CPP|LD|NVCC)FLAGS'\
'|PATH|CLANG_(FORMAT|TIDY)|RUFF|COMPUTE_SANITIZER|SANITIZER_TOOLS|FUZZ_(CC|SECONDS)|MAKE.*'

# commands FILE [VARIABLE=VALUE]...: writes all that make would run with these in its environment.
commands() {
    env -u MAKEFLAGS -u MAKELEVEL -u CFLAGS -u CPPFLAGS "${@:2}" make -n -B -j1 CUDA_HOME="${toolkit:-none}" CUDA_ARCH=80 \
        run-all install dist test >"$SCRATCH/$1"
}

test_no_variable_of_the_makefiles_is_taken_from_the_environment() {
    local names value toolkit
    mapfile -t names < <(grep -ohE '\$\(?[A-Z][A-Z_]*\b' Makefile make/*.mk | tr -cd 'A-Z_\n' | sort -u | grep -vxE "$HONOURED")
    assert_file_matches <(printf '%s\n' "${names[@]}") '^BUILD$'
    for toolkit in none "$GT_CUDA_HOME"; do
        commands expected
        for value in x86_64-conda-linux-gnu 1; do
            commands found "${names[@]/%/=$value}"
            assert cmp "$SCRATCH"/{expected,found}
        done
    done
}

test_exported_flags_keep_all_but_their_tuning() {
    commands found CFLAGS='-march=nocona -O1 -ffast-math -fno-plt' CPPFLAGS='-O1 -isystem /conda/include'
    assert_file_matches "$SCRATCH/found" '-O3 .* -isystem /conda/include -fno-plt .*benchmarks/sgemm/cpu\.c'
    assert_not grep -qE -- '-O1|-march|-ffast-math' "$SCRATCH/found"
}

test_the_command_line_still_gives_settings() {
    run env BUILD=elsewhere make -n -B CUDA_HOME=none BUILD="$SCRATCH/chosen" CFLAGS=-O1 ARGS=--quiet run-all
    assert_stdout_has "$SCRATCH/chosen/bin/gputime run --quiet"
    assert_stdout_has " -O1 "
}

run_tests
