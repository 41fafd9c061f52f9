# shellcheck shell=bash
# For tests that run the real tracer without a GPU.

# Builds $SCRATCH/libcuda.so from tests/fakes/cupti.c, and goes to that folder.
# It has no debug information and the library's real name, so that it is passed over as the real one is.
build_fake() {
    [[ -f $GT_BUILD/lib/libgputime-trace.so ]] || skip "built without CUPTI"
    local header
    header=$(find -L "$GT_CUDA_HOME" /usr/include -maxdepth 4 -name cupti.h -print -quit)
    build_once "$SCRATCH/libcuda.so" -D_GNU_SOURCE -shared -fPIC -I"${header%/*}" -idirafter make/cupti-in-c tests/fakes/cupti.c
    cd "$SCRATCH" || exit
}
