// From the trace of a traced round to the `device` clock and a stored profile, and from there to the page.
#include "base/files.h"
#include "forum/suite.h"
#include "profile/output/case_profile.h"
#include "profile/parts.h"
#include "support/traces.h"
#include "trace/inject.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "traced_round.h"

static const char id[] = "demo/loop/plain";

static struct gt_result make_result(void) {
    struct gt_result result;
    assert_true(gt_result_init(&result));
    gt_result_add_case(&result, id);
    return result;
}

static void attach_to(struct gt_result *result, struct sketch *sketch, bool serialized, int flags) {
    const struct gt_series *earlier = gt_series_find(&result->cases->clocks, "device");
    struct gt_traced_round round = {.index = earlier ? (int)earlier->round_count : 0,
                                    .serialized = serialized,
                                    .cases = json_pack("{s:i,s:i}", id, flags, "demo/loop/graph", 0)};
    struct gt_error error;
    assert_true(gt_make_scratch_folder(&round.folder, &error));
    sketch_to_file(sketch, gt_path("%s/1.trace", round.folder.text).text);
    const bool attached = attach_traces(result, &round, &error);
    gt_remove_scratch_folder(&round.folder);
    json_decref(round.cases);
    if (!attached) fail_msg("%s", error.message);
}

static void attach(struct gt_result *result, struct sketch *sketch, bool serialized) {
    attach_to(result, sketch, serialized, GT_PROFILE);
}

// A warm-up, three samples whose kernels take 30, 10 and 20 µs, and the check's copy.
static void sketch_round(struct sketch *sketch, double launch_us) {
    sketch_begin(sketch);
    sketch_range(sketch, id, 1, 900);
    sketch_launch(sketch, "step", 10, 70);
    for (int i = 0; i < 3; i++) {
        const double at_us = 100 + 100 * i, end_us = at_us + 5 + (double[]){30, 10, 20}[i];
        sketch_call(sketch, "cudaLaunchKernel", at_us, at_us + launch_us);
        sketch_kernel(sketch, "step", at_us + 5, end_us);
        sketch_range(sketch, GT_SAMPLE_RANGE, at_us - 1, end_us + 2);
    }
    sketch_call(sketch, "cudaMemcpy", 500, 520);
    sketch_copy(sketch, GT_WORK_DOWNLOAD, 4, 505, 510);
}

static void end_round(struct sketch *sketch) {
    sketch_event(sketch, GT_RECORD_END, NULL, 1e6, 0);
}

static struct gt_result attach_two_rounds(void) {
    struct gt_result result = make_result();
    for (int serialized = 0; serialized < 2; serialized++) {
        struct sketch sketch;
        sketch_round(&sketch, serialized ? 26 : 4);
        end_round(&sketch);
        attach(&result, &sketch, serialized);
    }
    return result;
}

static void each_sample_gives_a_device_time_and_the_median_one_a_profile(void **state) {
    (void)state;
    struct gt_result result = attach_two_rounds();
    const struct gt_series *device = gt_series_find(&result.cases[0].clocks, "device");
    assert_int_equal(device->round_count, 1);
    assert_int_equal(device->rounds[0].count, 3);
    for (int i = 0; i < 3; i++) assert_near(device->rounds[0].values[i], ((double[]){30, 10, 20})[i], 0);

    const json_t *profile = result.cases[0].profile;
    assert_int_equal(json_array_size(json_at(profile, "table")), 1);
    assert_figure(profile, "table/0/gpu_us", 20);
    assert_figure(profile, "table/0/cpu_us", 4);
    assert_figure(profile, "table/0/serialized_cpu_us", 26);
    assert_figure(profile, "budget/wall_us", 28);
    assert_true(json_is_true(json_at(profile, "timeline/whole")));
    assert_figure(profile, "timeline/gpu/0/start_us", 6);
    assert_figure(profile, "timeline/gpu/0/call", 0);
    assert_figure(profile, "timeline/host/0/duration_us", 4);
    gt_result_free(&result);
}

// The counters saw 600 MB in a call after the samples, which feeds no clock.
static void a_cases_stated_bytes_are_held_against_the_counters(void **state) {
    (void)state;
    const struct {
        double bytes;
        const char *words;
        int flags;
    } cases[] = {{590e6, "as much as it needs", 0},
                 {75e6, "8.0 times the bytes that it needs", 0},
                 {2000e6, "check the case's `bytes`", 0},
                 {2000e6, "", GT_PROFILE_BRIEFLY}}; // the trace holds only a part of the work
    for (size_t i = 0; i < GT_COUNT(cases); i++) {
        struct gt_result result = make_result();
        result.cases->bytes = cases[i].bytes;
        json_object_set_new(result.machine, "l2_bytes", json_integer(50000000));
        for (int serialized = 0; serialized < 2; serialized++) {
            struct sketch sketch;
            const float rates[GT_COUNTERS] = {1, [GT_COUNTER_READ] = 30000, [GT_COUNTER_MEMORY] = 0.9F};
            sketch_round(&sketch, 4);
            if (serialized) sketch_launch(&sketch, "step", 700, 20);
            if (serialized) sketch_samples(&sketch, &(struct sketched_use){705, 725, rates}, 1, 651, 800, 0);
            end_round(&sketch);
            attach_to(&result, &sketch, serialized, GT_PROFILE | cases[i].flags);
        }
        assert_string_equal(text_at(result.cases->profile, "table/0/bound"), "memory");
        assert_near(number_at(result.cases->profile, "table/0/memory_bytes"), 600e6, 1e6);
        assert_mentions(text_at(result.cases->profile, "remarks/0"), cases[i].words);
        if (cases[i].flags)
            assert_null(json_at(result.cases->profile, "remarks/0"));
        else
            assert_int_equal(gt_series_find(&result.cases->clocks, "device")->rounds->count, 3);
        gt_result_free(&result);
    }
}

static void a_shortened_run_gives_a_profile_and_no_device_time(void **state) {
    (void)state;
    struct gt_result result = make_result();
    struct sketch sketch;
    sketch_round(&sketch, 4);
    end_round(&sketch);
    attach_to(&result, &sketch, false, GT_PROFILE | GT_PROFILE_BRIEFLY);
    assert_null(gt_series_find(&result.cases[0].clocks, "device"));
    assert_figure(result.cases[0].profile, "table/0/gpu_us", 20);
    gt_result_free(&result);
}

static void device_counts_overlaps_once_and_gaps_not_at_all(void **state) {
    (void)state;
    struct gt_result result = make_result();
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_range(&sketch, id, 1, 900);
    sketch_range(&sketch, GT_SAMPLE_RANGE, 2, 800);
    sketch_launch(&sketch, "first", 10, 50);
    sketch_call(&sketch, "cudaMemcpyAsync", 20, 24);
    sketch_copy(&sketch, GT_WORK_UPLOAD, 4096, 45, 85);
    sketch_launch(&sketch, "second", 300, 7);
    end_round(&sketch);
    attach_to(&result, &sketch, false, 0);
    assert_near(gt_series_find(&result.cases[0].clocks, "device")->rounds[0].values[0], 70 + 7, 0);
    assert_null(result.cases[0].profile);
    gt_result_free(&result);
}

static void incomplete_records_give_a_warning_and_no_time(void **state) {
    (void)state;
    for (int flaw = 0; flaw < 3; flaw++) {
        struct gt_result result = make_result();
        struct sketch sketch;
        sketch_round(&sketch, 4);
        if (flaw == 0) sketch_event(&sketch, GT_RECORD_DROPPED, NULL, 600, 1);
        if (flaw == 1) sketch_call(&sketch, "cudaLaunchKernel", 110, 114), sketch_kernel(&sketch, "step", -1, -1);
        if (flaw != 2) end_round(&sketch);
        attach(&result, &sketch, false);
        assert_null(gt_series_find(&result.cases[0].clocks, "device"));
        assert_mentions(text_at(result.warnings, "0"), id);
        gt_result_free(&result);
    }
}

static void a_while_graph_gets_a_note_and_spoils_no_later_case(void **state) {
    (void)state;
    struct gt_result result = make_result();
    gt_result_add_case(&result, "demo/loop/graph");
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_call(&sketch, "cudaGraphConditionalHandleCreate", 5, 6);
    sketch.flags = GT_WORK_IN_GRAPH;
    for (int i = 0; i < 2; i++) {
        sketch_range(&sketch, result.cases[i].id, 100 * i + 1, 100 * i + 90);
        sketch_range(&sketch, GT_SAMPLE_RANGE, 100 * i + 10, 100 * i + 80);
        sketch_call(&sketch, "cudaGraphLaunch", 100 * i + 11, 100 * i + 15);
        sketch_kernel(&sketch, "body", 100 * i + 20, 100 * i + 22);
    }
    end_round(&sketch);
    attach(&result, &sketch, false);
    assert_null(gt_series_find(&result.cases[0].clocks, "device"));
    assert_mentions(result.cases[0].note, "WHILE");
    assert_non_null(gt_series_find(&result.cases[1].clocks, "device"));
    gt_result_free(&result);
}

static void a_long_sample_stores_a_short_timeline_from_its_middle(void **state) {
    (void)state;
    struct gt_result result = make_result();
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_range(&sketch, id, 1, 300000);
    sketch_range(&sketch, GT_SAMPLE_RANGE, 10, 200020);
    for (int i = 1; i <= 20000; i++) {
        sketch_launch(&sketch, "step", 10 * i, 1);
        sketch_call(&sketch, "cudaDeviceSynchronize", 10 * i + 4, 10 * i + 9);
    }
    end_round(&sketch);
    attach(&result, &sketch, false);
    const json_t *timeline = json_at(result.cases[0].profile, "timeline");
    assert_figure(timeline, "offset_us", 100000);
    assert_figure(timeline, "duration_us", 10 * TIMELINE_MOST_WORK);
    assert_int_equal(json_array_size(json_at(timeline, "gpu")), TIMELINE_MOST_WORK);
    assert_int_equal(json_array_size(json_at(timeline, "host")), 2 * TIMELINE_MOST_WORK);
    assert_figure(timeline, "gpu/3/call", 6);
    assert_true(json_dumpb(result.cases[0].profile, NULL, 0, JSON_COMPACT) < 16000);
    gt_result_free(&result);
}

static void a_folder_without_a_trace_is_an_error(void **state) {
    (void)state;
    struct gt_result result = make_result();
    struct gt_error error;
    assert_false(attach_traces(&result, &(struct gt_traced_round){.folder = {"tests/host"}}, &error));
    assert_mentions(error.message, "no trace");
    gt_result_free(&result);
}

static char *print(const struct gt_case *entry, bool markdown) {
    char *text = NULL;
    size_t size_bytes = 0;
    FILE *out = open_memstream(&text, &size_bytes);
    print_case_profile(&(struct page){out, markdown ? FORMAT_MARKDOWN : FORMAT_TEXT, .started = true}, entry);
    fclose(out);
    return text;
}

static void the_profile_prints_as_text_and_as_markdown(void **state) {
    (void)state;
    struct gt_result result = attach_two_rounds();
    assert_true(gt_series_add_round(&result.cases[0].clocks, "wall", (double[]){25}, 1));
    char *text = print(&result.cases[0], false), *markdown = print(&result.cases[0], true);
    assert_mentions(text, "  method  calls  GPU time  CPU time  serialized  % of GPU  occupancy  GPU fill  shape");
    assert_mentions(text,
                    "  step        1   20.0 µs   4.00 µs     26.0 µs      100%       100%      100%  1,056 × 256\n");
    assert_mentions(text, "The traced sample took 28.0 µs, and the 3.00 µs of idle time");
    assert_mentions(markdown, "| GPU running kernels | 20.0 µs | 80% |\n");
    free(text);
    free(markdown);
    gt_result_free(&result);
}

static void a_profile_from_a_file_is_not_trusted(void **state) {
    (void)state;
    struct gt_result result = make_result();
    char *nothing = print(&result.cases[0], false);
    assert_string_equal(nothing, "");
    json_decref(result.cases[0].profile);
    result.cases[0].profile =
        json_loads("{\"table\": [7, {\"method\": \"a|<b>\\u001b\", \"calls\": 1e300, \"grid\": {}}],"
                   " \"budget\": [], \"diagnoses\": [null, {\"title\": 3}], \"remarks\": [1]}",
                   0, NULL);
    char *text = print(&result.cases[0], false), *markdown = print(&result.cases[0], true);
    assert_mentions(text, "a|<b>?");
    assert_mentions(markdown, "| a\\|&lt;b&gt;? |");
    free(nothing);
    free(text);
    free(markdown);
    gt_result_free(&result);
}

static const json_t *find_event(const json_t *events, const char *phase, const char *name) {
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (strcmp(text_at(event, "ph"), phase) == 0 && strcmp(text_at(event, "name"), name) == 0) return event;
    }
    fail_msg("no event %s %s", phase, name);
    return NULL;
}

static void assert_same_place(const json_t *event, const json_t *other) {
    assert_figure(event, "pid", number_at(other, "pid"));
    assert_figure(event, "tid", number_at(other, "tid"));
    assert_figure(event, "ts", number_at(other, "ts"));
}

static void the_chrome_trace_has_an_arrow_from_launch_to_kernel(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_range(&sketch, "a \"range\"", 5, 90);
    sketch_launch(&sketch, "_Z4stepv", 10.007, 20);
    sketch.device = 1;
    sketch_launch(&sketch, "other", 40, 20);
    struct gt_trace trace = sketch_to_trace(&sketch);
    FILE *file = tmpfile();
    write_chrome_trace(&(struct gt_trace_set){&trace, 1}, &(struct process_profile){0}, &(struct scope){0}, file);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    json_t *document = json_loadf(file, 0, NULL);

    const json_t *events = json_at(document, "traceEvents"), *kernel = find_event(events, "X", "step");
    assert_figure(kernel, "ts", 15.007);
    assert_figure(kernel, "dur", 20);
    assert_same_place(find_event(events, "s", "launch"), find_event(events, "X", "cudaLaunchKernel"));
    assert_same_place(find_event(events, "f", "launch"), kernel);
    assert_figure(find_event(events, "s", "launch"), "id", number_at(find_event(events, "f", "launch"), "id"));
    assert_figure(find_event(events, "X", "other"), "pid", number_at(kernel, "pid") + 1);
    assert_figure(find_event(events, "X", "a \"range\""), "dur", 85);
    json_decref(document);
    fclose(file);
    gt_trace_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_gives_a_device_time_and_the_median_one_a_profile),
        cmocka_unit_test(a_cases_stated_bytes_are_held_against_the_counters),
        cmocka_unit_test(a_shortened_run_gives_a_profile_and_no_device_time),
        cmocka_unit_test(device_counts_overlaps_once_and_gaps_not_at_all),
        cmocka_unit_test(incomplete_records_give_a_warning_and_no_time),
        cmocka_unit_test(a_while_graph_gets_a_note_and_spoils_no_later_case),
        cmocka_unit_test(a_long_sample_stores_a_short_timeline_from_its_middle),
        cmocka_unit_test(a_folder_without_a_trace_is_an_error),
        cmocka_unit_test(the_profile_prints_as_text_and_as_markdown),
        cmocka_unit_test(a_profile_from_a_file_is_not_trusted),
        cmocka_unit_test(the_chrome_trace_has_an_arrow_from_launch_to_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
