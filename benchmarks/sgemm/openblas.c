// What a CPU can do: OpenBLAS, with vector instructions, blocks that fit the caches, and every core.
//
// It is loaded for one case at a time and not linked. Its threads start with it and spin while they wait, which would
// disturb the other cases of the process, and its cblas_sgemm would take the place of GSL's.
#include "sgemm.h"

#include "base/files.h"

#include <dlfcn.h>
#include <gsl/gsl_cblas.h>
#include <stdlib.h>
#include <string.h>

static __typeof__(cblas_sgemm) *openblas_sgemm;

static void unload(void *library) {
    dlclose(library);
}

static gt_any_function *find_in_openblas(void *library, const char *name) {
    gt_any_function *function = gt_find_function(library, name);
    if (!function) gt_skip("libopenblas.so.0 has no %s; install a later OpenBLAS", name);
    return function;
}

static void report_version(const char *configuration) {
    int parts[3] = {0};
    char *next = strpbrk(configuration, "0123456789"); // "OpenBLAS 0.3.21 ..."
    for (size_t i = 0; next && *next && i < GT_COUNT(parts); i++) parts[i] = (int)strtol(next + (i > 0), &next, 10);
    gt_report_library("openblas", parts[0], parts[1], parts[2]);
}

void set_up_openblas(void *state) {
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (!library) gt_skip("needs OpenBLAS: run scripts/fetch-libraries.sh openblas, or install libopenblas0-pthread");
    gt_defer(unload, library);
    openblas_sgemm = (__typeof__(cblas_sgemm) *)find_in_openblas(library, "cblas_sgemm");
    int (*thread_count)(void) = (int (*)(void))find_in_openblas(library, "openblas_get_num_threads");
    char *(*configuration)(void) = (char *(*)(void))find_in_openblas(library, "openblas_get_config");
    char *(*core_name)(void) = (char *(*)(void))find_in_openblas(library, "openblas_get_corename");
    report_version(configuration());
    gt_report("threads", thread_count());
    // An OpenBLAS that is older than the CPU may fall back on kernels without wide vectors, and this is how to tell.
    gt_note("%d thread%s, %s kernels", thread_count(), thread_count() == 1 ? "" : "s", core_name());
    set_up_host_matrices(state);
}

void multiply_with_openblas(void *state) {
    const struct sgemm *s = state;
    const int n = s->n;
    openblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, s->a, n, s->b, n, 0, s->c, n);
}
