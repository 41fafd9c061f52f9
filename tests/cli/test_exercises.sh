# shellcheck shell=bash
# What the exercises do without a GPU: every version builds, none passes, and the student's copy is never replaced.
source tests/support/harness.sh

test_each_lesson_has_an_exercise_with_a_check_and_a_solution() {
    local page name
    for page in docs/lessons/[0-9]*.md; do
        name=$(basename "$page" .md)
        assert ls exercises/{originals,solutions,checks}/"$name.cu"
        assert_file_has "$page" "make exercise-${name%%-*}"
        assert_file_has exercises/README.md "](originals/$name.cu)"
    done
}

test_without_a_gpu_no_version_passes_and_each_says_why() {
    needs_toolkit
    local name version
    for name in $(basename -s .cu exercises/originals/*.cu); do
        for version in originals solutions; do
            CUDA_VISIBLE_DEVICES='' run "$GT_BUILD/exercises/$version-$name"
            assert_status 3
            assert_stdout_has "Its output and its timing were not checked"
        done
    done
}

test_the_students_copy_is_made_once() {
    mkdir "$SCRATCH/exercises"
    cp -r exercises/originals "$SCRATCH/exercises/"
    ln -s "$PWD"/{Makefile,make,scripts,common,analysis,tests} "$SCRATCH/"
    cd "$SCRATCH"
    run make exercise-2 CUDA_HOME=none
    assert_status 2
    assert_stdout_has "Your copy, to edit, is exercises/mine/2-spectrum.cu"
    assert_stdout_has "Nothing was checked"
    assert cmp exercises/{originals,mine}/2-spectrum.cu

    echo '// my work' >exercises/mine/2-spectrum.cu
    touch exercises/originals/2-spectrum.cu
    run make -B exercise-2 CUDA_HOME=none
    run make clean
    assert_equal "$(<exercises/mine/2-spectrum.cu)" '// my work'
}

run_tests
