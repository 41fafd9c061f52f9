// The line of Python that a CUDA call was made for.
//
// Frameworks call CUDA with the interpreter's lock released, and taking it here could deadlock. Python's own ways to
// walk a stack need it, so the frames are read where they lie. Lines and names come from its functions that only read.
#include "base/clock.h"
#include "base/files.h"
#include "sites.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 200,
    FRAME_WORDS = 14,
    CODE_WORDS = 16,
    BURST_GAP_US = 200,
};

// Offsets in 8-byte words, from each version's headers. tests/cli/test_lines.sh tries every Python that it finds.
static const struct layout {
    const char *version;
    int thread_frame, inner_frame;                // the second is -1 unless the thread points to a _PyCFrame
    int previous, code, instruction, frame_words; // in a frame
    int file, name, instructions;                 // in a code object; the last is 0 where a frame holds an index
    int index_bytes;
} layouts[] = {
    {"3.[89].*", 3, -1, 3, 4, 13, 14, 13, 14, 0, 1}, {"3.10.*", 3, -1, 3, 4, 12, 13, 13, 14, 0, 2},
    {"3.11.*", 7, 1, 6, 4, 7, 8, 14, 15, 23, 0},     {"3.12.*", 7, 0, 1, 0, 7, 8, 14, 15, 24, 0},
    {"3.13.*", 9, -1, 1, 0, 7, 8, 14, 15, 25, 0},    {"3.14.*", 9, -1, 1, 0, 7, 8, 14, 15, 26, 0},
};

static struct {
    const struct layout *layout; // NULL unless a known Python runs in this process
    uintptr_t code_type;
    pid_t process;
    int (*is_initialized)(void);
    uintptr_t (*this_thread)(void);
    int (*find_line)(uintptr_t code, int offset_bytes);
    ssize_t (*text_length)(uintptr_t text);
    uint32_t (*text_letter)(uintptr_t text, ssize_t index);
} python;

// The Python thread that last called CUDA, for whom a framework's own threads are taken to work.
static atomic_uintptr_t caller;
static atomic_uint caller_calls;

// Another thread's frames may be gone at any moment, so the kernel copies those, and reports a bad address.
static const uintptr_t *read_words(void *copy, uintptr_t address, int count, bool foreign) {
    uintptr_t *source = (uintptr_t *)address; // NOLINT(performance-no-int-to-ptr)
    if (!source || !foreign) return source;
    const struct iovec to = {copy, (size_t)count * sizeof *source}, from = {source, to.iov_len};
    return process_vm_readv(python.process, &to, 1, &from, 1, 0) == (ssize_t)to.iov_len ? copy : NULL;
}

static uintptr_t follow(uintptr_t address, int word, bool foreign) {
    uintptr_t copy;
    const uintptr_t *found = address ? read_words(&copy, address + 8 * (uintptr_t)word, 1, foreign) : NULL;
    return found ? *found : 0;
}

static uintptr_t innermost_frame(uintptr_t thread, bool foreign) {
    const uintptr_t first = follow(thread, python.layout->thread_frame, foreign);
    return python.layout->inner_frame < 0 ? first : follow(first, python.layout->inner_frame, foreign);
}

// As UTF-8. Python keeps the bytes of a file name that are not UTF-8 as the letters U+DC80 to U+DCFF.
static struct gt_path read_text(uintptr_t text) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    struct gt_path bytes = {""};
    size_t used = 0;
    for (ssize_t i = 0, length = python.text_length(text); i < length && used + 5 < sizeof bytes.text; i++) {
        const uint32_t letter = python.text_letter(text, i);
        int more = letter >> 7 == 0xdc80 >> 7 ? 0 : (letter > 0x7f) + (letter > 0x7ff) + (letter > 0xffff);
        bytes.text[used++] = (char)(leads[more] | letter >> 6 * more);
        while (more--) bytes.text[used++] = (char)(0x80 | (letter >> 6 * more & 0x3f));
    }
    return bytes;
}

// Installed packages, Python's own library, and code that a program has generated.
static bool is_users(const char *file) {
    static const char others[] = "@(*/site-packages/*|*/dist-packages/*|*/lib*/python3*/*|*/torchinductor_*|<*)";
    return strcmp(file, "<stdin>") == 0 || fnmatch(others, file, FNM_EXTMATCH) != 0;
}

// A frame's code, its place in it, and the code's file and name: a freed code object's address may be used again.
enum {
    CODE,
    OFFSET,
    FILE_NAME,
    FUNCTION_NAME,
    PLACE_WORDS
};

static bool read_place(uintptr_t place[PLACE_WORDS], const uintptr_t *frame, bool foreign) {
    const struct layout *layout = python.layout;
    uintptr_t copy[CODE_WORDS];
    place[CODE] = frame[layout->code] & ~(uintptr_t)7;
    // It starts with the count of references, the type, and from 3.11 on the length.
    const uintptr_t *code = read_words(copy, place[CODE], CODE_WORDS, foreign);
    if (!code || code[1] != python.code_type) return false;
    place[OFFSET] = layout->instructions
                        ? frame[layout->instruction] - place[CODE] - 8 * (uintptr_t)layout->instructions
                        : (uint32_t)frame[layout->instruction] * (uintptr_t)layout->index_bytes;
    place[FILE_NAME] = code[layout->file];
    place[FUNCTION_NAME] = code[layout->name];
    return place[OFFSET] < (layout->instructions ? 2 * code[2] : INT_MAX);
}

static uint32_t add_place(const uintptr_t place[PLACE_WORDS]) {
    const struct gt_path file = read_text(place[FILE_NAME]), function = read_text(place[FUNCTION_NAME]);
    char *whole = file.text[0] == '/' ? NULL : realpath(file.text, NULL);
    const int line = python.find_line(place[CODE], (int)place[OFFSET]);
    const struct gt_frame frame = {whole ? whole : file.text, function.text, 0, (uint32_t)line};
    const uint32_t site =
        gt_add_place(place[CODE] + place[OFFSET], place, PLACE_WORDS, &frame, line > 0 && is_users(frame.file));
    free(whole);
    return site;
}

static const struct gt_place *find_place(const uintptr_t place[PLACE_WORDS]) {
    const struct gt_place *known = gt_places_like(place[CODE] + place[OFFSET]);
    while (known && (known->word_count != PLACE_WORDS || memcmp(known->words, place, sizeof *place * PLACE_WORDS) != 0))
        known = known->next;
    return known;
}

// Python's functions trust the addresses that they get. So a new place in another thread is looked into only while
// that thread stands still, and its code cannot be freed.
static bool stands_still(uintptr_t thread, uintptr_t innermost, const uintptr_t *first_seen) {
    uintptr_t frame[FRAME_WORDS];
    const struct layout *layout = python.layout;
    return innermost_frame(thread, true) == innermost && read_words(frame, innermost, layout->frame_words, true) &&
           frame[layout->code] == first_seen[0] && frame[layout->instruction] == first_seen[1];
}

static uint32_t find_users_frame(uintptr_t thread, uintptr_t innermost, bool foreign) {
    const struct layout *layout = python.layout;
    uintptr_t copy[FRAME_WORDS], place[PLACE_WORDS], first_seen[2] = {0}, address = innermost;
    const uintptr_t *frame = NULL;
    uint32_t site = 0;
    for (int depth = 0;
         !site && depth < MOST_FRAMES && (frame = read_words(copy, address, layout->frame_words, foreign));
         depth++, address = frame[layout->previous]) {
        if (depth == 0) first_seen[0] = frame[layout->code], first_seen[1] = frame[layout->instruction];
        if (!read_place(place, frame, foreign)) continue;
        const struct gt_place *known = find_place(place);
        if (!known && (!gt_room_for_place() || (foreign && !stands_still(thread, innermost, first_seen)))) return 0;
        site = known ? known->site : add_place(place);
    }
    return site;
}

// Reading through the kernel takes microseconds, so a burst of launches, such as a backward pass, shares one look.
static uint32_t borrow_site(bool launches) {
    static _Thread_local struct {
        double time_us;
        uint32_t site, caller_calls;
    } last;
    const double now_us = gt_now_us();
    if (!launches || !last.site || last.caller_calls != caller_calls || now_us - last.time_us > BURST_GAP_US) {
        const uintptr_t thread = caller;
        last.site = find_users_frame(thread, innermost_frame(thread, true), true);
        last.caller_calls = caller_calls;
    }
    last.time_us = now_us;
    return last.site;
}

bool gt_python_site(bool launches, uint32_t *site) {
    if (!python.layout || !python.is_initialized()) return false;
    const uintptr_t thread = python.this_thread(), innermost = innermost_frame(thread, false);
    if (!innermost && !caller) return false;
    *site = innermost ? find_users_frame(thread, innermost, false) : borrow_site(launches);
    if (innermost && *site) {
        atomic_store_explicit(&caller, thread, memory_order_relaxed);
        atomic_fetch_add_explicit(&caller_calls, 1, memory_order_relaxed);
    }
    return true;
}

#define FIND(pointer, name) ((pointer) = (__typeof__(pointer))gt_find_function(program, name))

void gt_python_start(void) {
    void *program = dlopen(NULL, RTLD_LAZY);
    const char *(*version)(void) = NULL;
    if (!FIND(version, "Py_GetVersion") || !FIND(python.is_initialized, "Py_IsInitialized") ||
        !FIND(python.this_thread, "PyGILState_GetThisThreadState") || !FIND(python.find_line, "PyCode_Addr2Line") ||
        !FIND(python.text_length, "PyUnicode_GetLength") || !FIND(python.text_letter, "PyUnicode_ReadChar") ||
        strstr(version(), "free-threading"))
        return;
    python.process = getpid();
    python.code_type = (uintptr_t)dlsym(program, "PyCode_Type");
    for (size_t i = 0; i < GT_COUNT(layouts); i++)
        if (fnmatch(layouts[i].version, version(), 0) == 0) python.layout = &layouts[i];
    // JAX may never call CUDA from this thread again.
    if (python.layout && python.is_initialized()) caller = python.this_thread();
}
