// Writes profiles as JSON and reads them back. Each struct has one convert_ function that does both, so that a new
// field takes one line and the reader cannot disagree with the writer.
#include "profile/json.h"

#include "result/json.h"
#include "util/json.h"

#include <math.h>

enum {
    PROFILE_VERSION = 1
};

// A position in the JSON that is being read or written: an object or an array. The functions below take a key, which
// for an array is NULL and means the item at `index`.
struct cursor {
    json_t *json; // NULL if it is missing from what is read, or left out of what is written
    bool reading;
    size_t index;
};

// When reading, returns the value under the key. When writing, stores `value` there and returns it.
static json_t *exchange(struct cursor at, const char *key, json_t *value) {
    if (at.reading || !at.json) {
        json_decref(value);
        return key ? json_object_get(at.json, key) : json_array_get(at.json, at.index);
    }
    if (key)
        set_json(at.json, key, value);
    else
        append_json(at.json, value);
    return value;
}

static struct cursor enter(struct cursor at, const char *key, json_t *(*make)(void)) {
    return (struct cursor){.json = exchange(at, key, at.reading ? NULL : make()), .reading = at.reading};
}

// For a key that is written only where it applies: otherwise this returns a cursor that writes nothing.
static struct cursor only_if(bool applies, struct cursor at) {
    return applies || at.reading ? at : (struct cursor){0};
}

static void number(struct cursor at, const char *key, double *value) {
    const json_t *json = exchange(at, key, gt_json_number(*value));
    if (at.reading) *value = json_is_number(json) ? json_number_value(json) : NAN;
}

static void flag(struct cursor at, const char *key, bool *value) {
    const json_t *json = exchange(at, key, json_boolean(*value));
    if (at.reading) *value = json_is_true(json);
}

static void text(struct cursor at, const char *key, const char **value) {
    const json_t *json = exchange(at, key, gt_json_text(*value));
    if (at.reading) *value = json_is_string(json) ? json_string_value(json) : "";
}

static void kind(struct cursor at, enum activity *value) {
    const char *name = activity_names[*value];
    text(at, "kind", &name);
    for (*value = 0; *value < ACTIVITY_OTHER && !same_text(name, activity_names[*value]);) ++*value;
}

static void xyz(struct cursor at, const char *key, double values[3]) {
    for (at = enter(at, key, json_array); at.index < 3; at.index++) number(at, NULL, &values[at.index]);
}

// Reads or writes an array of structs, and returns the items, which are newly allocated when reading. The count that is
// read is capped, so that a damaged file's long array of numbers cannot become as many large structs.
static void *list(struct cursor at, const char *key, void *items, size_t *count, size_t item_bytes,
                  void (*convert)(struct cursor at, void *item)) {
    at = enter(at, key, json_array);
    if (at.reading && json_is_array(at.json)) {
        *count = (size_t)fmin((double)json_array_size(at.json), GT_MAX_JSON_CONTAINERS);
        items = pooled_array(*count, item_bytes);
    }
    for (; at.index < *count; at.index++) convert(at, (char *)items + at.index * item_bytes);
    return items;
}
#define LIST(at, key, items, count, convert) ((items) = list(at, key, items, &(count), sizeof *(items), convert))

// ---- The structs ----

static void convert_sentence(struct cursor at, void *item) {
    text(at, NULL, item);
}

static void convert_use(struct cursor at, struct use *use) {
    const char *bound = bound_names[use->bound];
    text(only_if(use->bound, at), "bound", &bound);
    for (use->bound = BOUND_LATENCY; use->bound && !same_text(bound, bound_names[use->bound]);) use->bound--;
    at = only_if(!isnan(useful_share(use)), at);
    flag(only_if(use->is_estimated, at), "estimated", &use->is_estimated);
    number(at, "memory_bytes", &use->memory_bytes);
    number(at, "written_bytes", &use->written_bytes);
    number(at, "memory_share", &use->memory);
    number(at, "l2_share", &use->l2);
    number(at, "l1_share", &use->l1);
    number(at, "tensor_share", &use->tensor);
    number(at, "arithmetic_share", &use->arithmetic);
    number(at, "busy_share", &use->busy);
}

static void convert_method(struct cursor at, void *item) {
    struct method *method = item;
    at = enter(at, NULL, json_object);
    const struct cursor work = only_if(method->kind != ACTIVITY_CALL, at);
    const struct cursor kernel = only_if(method->kind == ACTIVITY_KERNEL, at);
    text(at, "method", &method->name);
    kind(at, &method->kind);
    number(at, "calls", &method->calls);
    number(only_if(!isnan(method->calls_per_step), at), "calls_per_step", &method->calls_per_step);
    number(work, "gpu_us", &method->gpu_us);
    number(at, "cpu_us", &method->cpu_us);
    number(work, "gpu_share", &method->gpu_share);
    number(only_if(method->kind != ACTIVITY_KERNEL, work), "bytes", &method->size_bytes);
    text(kernel, "symbol", &method->symbol);
    xyz(kernel, "grid", method->grid);
    xyz(kernel, "block", method->block);
    flag(kernel, "shape_varies", &method->shape_varies);
    number(kernel, "registers", &method->registers);
    number(kernel, "shared_bytes", &method->shared_bytes);
    number(kernel, "occupancy", &method->occupancy);
    number(kernel, "gpu_fill", &method->gpu_fill);
    convert_use(kernel, &method->use);
    number(only_if(was_serialized(method), work), "serialized_gpu_us", &method->serialized_gpu_us);
    number(only_if(was_serialized(method), at), "serialized_cpu_us", &method->serialized_cpu_us);
}

static void convert_budget(struct cursor at, struct budget *budget) {
    static const char *const keys[BUDGET_PARTS] = {[BUDGET_KERNELS] = "kernels_us",
                                                   [BUDGET_COPIES] = "copies_us",
                                                   [BUDGET_LAUNCHING] = "launching_us",
                                                   [BUDGET_RETURNING] = "returning_us",
                                                   [BUDGET_OTHER_CALLS] = "other_calls_us",
                                                   [BUDGET_HOST_CODE] = "host_code_us",
                                                   [BUDGET_COMMUNICATION] = "communication_us"};
    at = enter(at, "budget", json_object);
    number(at, "wall_us", &budget->wall_us);
    for (size_t part = 0; part < BUDGET_PARTS; part++)
        if (keys[part]) number(at, keys[part], &budget->parts_us[part]);
    // A file without this part counts communication as kernels.
    if (isnan(budget->parts_us[BUDGET_COMMUNICATION]) && !isnan(budget->parts_us[BUDGET_KERNELS]))
        budget->parts_us[BUDGET_COMMUNICATION] = 0;
}

static void convert_line(struct cursor at, struct code_line *line) {
    text(at, "site", &line->site);
    text(at, "function", &line->function);
    text(at, "source", &line->source);
    text(only_if(line->library_site, at), "library_site", &line->library_site);
    text(only_if(line->library_site, at), "library_function", &line->library_function);
}

static void convert_site(struct cursor at, void *item) {
    struct costly_site *costly = item;
    at = enter(at, NULL, json_object);
    convert_line(at, &costly->line);
    number(at, "count", &costly->count);
    number(at, "share", &costly->share);
}

static void convert_stretch(struct cursor at, void *item) {
    struct stretch *stretch = item;
    at = enter(at, NULL, json_object);
    convert_line(enter(at, "after", json_object), &stretch->after);
    convert_line(enter(at, "before", json_object), &stretch->before);
    number(at, "count", &stretch->count);
    number(at, "idle_us", &stretch->idle_us);
}

static void convert_diagnosis(struct cursor at, void *item) {
    struct diagnosis *diagnosis = item;
    at = enter(at, NULL, json_object);
    text(at, "id", &diagnosis->id);
    text(at, "title", &diagnosis->title);
    text(at, "evidence", &diagnosis->evidence);
    number(at, "count", &diagnosis->count);
    number(at, "at_stake_us", &diagnosis->at_stake_us);
    number(at, "gain_us", &diagnosis->gain_us);
    const char *site = diagnosis->site_count ? diagnosis->sites->line.site : NULL;
    text(at, "site", &site);
    LIST(only_if(diagnosis->site_count, at), "sites", diagnosis->sites, diagnosis->site_count, convert_site);
    text(at, "gain_bias", &diagnosis->gain_bias);
    text(at, "advice", &diagnosis->advice);
    text(at, "cure", &diagnosis->example);
}

static void convert_owner(struct cursor at, void *item) {
    struct owner *owner = item;
    at = enter(at, NULL, json_object);
    text(at, "name", &owner->name);
    text(only_if(owner->type && *owner->type, at), "type", &owner->type);
    number(at, "calls", &owner->calls);
    number(at, "gpu_us", &owner->gpu_us);
}

static void convert_bar(struct cursor at, struct bar *bar, bool on_gpu) {
    at = enter(at, NULL, json_object);
    text(at, "name", &bar->name);
    kind(at, &bar->kind);
    number(at, "start_us", &bar->start_us);
    number(at, "duration_us", &bar->duration_us);
    number(at, on_gpu ? "stream" : "thread", &bar->lane);
    number(only_if(on_gpu, at), "call", &bar->call);
}

static void convert_host_bar(struct cursor at, void *bar) {
    convert_bar(at, bar, false);
}

static void convert_gpu_bar(struct cursor at, void *bar) {
    convert_bar(at, bar, true);
}

static void convert_profile(struct cursor at, struct profile *profile) {
    LIST(at, "table", profile->methods, profile->method_count, convert_method);
    convert_budget(at, &profile->budget);
    number(at, "traced_calls", &profile->traced_calls);
    number(at, "traced_graph_nodes", &profile->traced_graph_nodes);
    LIST(at, "diagnoses", profile->diagnoses, profile->diagnosis_count, convert_diagnosis);
    LIST(at, "remarks", profile->remarks, profile->remark_count, convert_sentence);
    text(at, "verdict", &profile->bottleneck);
    number(at, "untraced_us", &profile->untraced_us);
    number(at, "gain_us", &profile->gain_us);

    const struct cursor process = only_if(!isnan(profile->startup_us), at);
    number(process, "startup_us", &profile->startup_us);
    number(process, "afterwards_us", &profile->afterwards_us);
    number(process, "device", &profile->device);
    text(process, "gpu", &profile->gpu);
    text(process, "scope", &profile->scope);
    flag(process, "shared", &profile->shared);
    number(process, "steps", &profile->steps);
    text(process, "step", &profile->step);
    number(process, "warm_up_steps", &profile->warm_up_steps);
    number(process, "waiting_us", &profile->waiting_us);
    number(process, "work_us", &profile->work_us);
    LIST(process, "operators", profile->operators.items, profile->operators.count, convert_owner);
    LIST(process, "modules", profile->modules.items, profile->modules.count, convert_owner);
    LIST(process, "phases", profile->phases.items, profile->phases.count, convert_owner);
    LIST(process, "ranges", profile->ranges.items, profile->ranges.count, convert_owner);
    LIST(process, "host_stretches", profile->stretches, profile->stretch_count, convert_stretch);

    struct timeline *timeline = &profile->timeline;
    at = enter(only_if(timeline->gpu != NULL, at), "timeline", json_object);
    number(at, "offset_us", &timeline->offset_us);
    number(at, "duration_us", &timeline->duration_us);
    flag(at, "whole", &timeline->whole);
    LIST(at, "host", timeline->host, timeline->host_count, convert_host_bar);
    LIST(at, "gpu", timeline->gpu, timeline->gpu_count, convert_gpu_bar);
}

static void convert_gpu(struct cursor at, void *profile) {
    convert_profile(enter(at, NULL, json_object), profile);
}

static void convert_process(struct cursor at, void *item) {
    struct process_profile *process = item;
    at = enter(at, NULL, json_object);
    text(at, "program", &process->program);
    number(at, "process_id", &process->process_id);
    number(at, "traced_calls", &process->traced_calls);
    LIST(at, "warnings", process->warnings, process->warning_count, convert_sentence);
    LIST(at, "gpus", process->gpus, process->gpu_count, convert_gpu);
}

json_t *profile_to_json(struct profile profile) {
    json_t *json = pooled_json(json_object());
    convert_profile((struct cursor){.json = json}, &profile);
    return json;
}

json_t *processes_to_json(struct process_profile *processes, size_t count) {
    json_t *json = pooled_json(json_pack("{s:s, s:i}", "format", "gputime-profile", "version", PROFILE_VERSION));
    list((struct cursor){.json = json}, "processes", processes, &count, sizeof *processes, convert_process);
    return json;
}

struct process_profile *processes_from_json(json_t *json, size_t *count) {
    *count = 0;
    if (!same_text(json_string_value(json_object_get(json, "format")), "gputime-profile")) return NULL;
    return list((struct cursor){.json = json, .reading = true}, "processes", NULL, count,
                sizeof(struct process_profile), convert_process);
}

struct profile profile_from_json(json_t *json) {
    struct profile profile = {0};
    convert_profile((struct cursor){.json = json, .reading = true}, &profile);
    return profile;
}

struct budget budget_of_profile_json(json_t *json) {
    struct budget budget = {0};
    convert_budget((struct cursor){.json = json, .reading = true}, &budget);
    return budget;
}
