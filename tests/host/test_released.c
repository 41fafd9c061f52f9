// A result file that a release wrote opens, whole. tests/cli/test_released.sh holds the rest of what was released.
#include "result/result.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// Whatever the file holds must come back when the run is written again.
static void opens_whole(void **state) {
    const char *path = *state;
    struct gt_result result;
    struct gt_error error;
    if (!gt_result_read(&result, path, &error)) fail_msg("%s", error.message);
    FILE *stream = tmpfile();
    assert_true(gt_result_write(&result, stream));
    rewind(stream);

    json_t *stored = json_load_file(path, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *written = json_loadf(stream, JSON_DECODE_INT_AS_REAL, NULL);
    if (!json_object_get(stored, "declares_traits")) json_object_del(written, "declares_traits");
    for (size_t i = 0; i < result.case_count; i++) { // the reader adds the traits
        json_t *entry = json_array_get(json_object_get(written, "cases"), i);
        const char *const added[] = {"traits", "columns", "main_size", "more_sizes", "limit", "round_indices"};
        for (size_t j = 0; j < GT_COUNT(added); j++)
            if (!json_object_get(json_array_get(json_object_get(stored, "cases"), i), added[j]))
                json_object_del(entry, added[j]);
    }
    char *expected = json_dumps(stored, JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    char *actual = json_dumps(written, JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    assert_true(result.case_count > 0 && strcmp(expected, actual) == 0);
    free(expected);
    free(actual);
    json_decref(stored);
    json_decref(written);
    fclose(stream);
    gt_result_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(opens_whole, (char[]){"tests/data/released/version-1.json"}),
        cmocka_unit_test_prestate(opens_whole, (char[]){"tests/data/released/e1a3e96/result.json"}),
        cmocka_unit_test_prestate(opens_whole, (char[]){"tests/data/released/5e227c8/result.json"}),
        cmocka_unit_test_prestate(opens_whole, (char[]){"tests/data/released/5e227c8/h100.json"}),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
