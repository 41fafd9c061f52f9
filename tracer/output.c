#include "output.h"

#include <cupti.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct name {
    struct name *next;
    uint32_t number;
    char text[];
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; // a record takes less time than a sleep
static char path[PATH_MAX];
static char pending[128 * 1024];
static size_t pending_bytes;
static bool broken; // after a lost write, later records would be read at the wrong offset
static struct name *names[16384];
static uint32_t name_count;

// The file is opened for each batch. A descriptor kept open could be closed by the program and reused for its own data.
static void write_pending(void) {
    const int file = broken || !pending_bytes ? -1 : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    size_t done = 0;
    while (file >= 0 && done < pending_bytes) {
        const ssize_t written = write(file, pending + done, pending_bytes - done);
        if (written > 0)
            done += (size_t)written;
        else if (errno != EINTR)
            break;
    }
    if (file >= 0) close(file);
    broken |= done < pending_bytes;
    pending_bytes = 0;
}

static void append(const void *bytes, size_t size_bytes) {
    if (pending_bytes + size_bytes > sizeof pending) write_pending();
    memcpy(pending + pending_bytes, bytes, size_bytes);
    pending_bytes += size_bytes;
}

bool gt_output_create(const char *folder) {
    // A process id is not unique: exec keeps it, and containers repeat it.
    if (snprintf(path, sizeof path, "%s/%ld-XXXXXX" GT_TRACE_SUFFIX, folder, (long)getpid()) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return false;
    }
    const int file = mkostemps(path, (int)strlen(GT_TRACE_SUFFIX), O_CLOEXEC);
    if (file < 0) return false;
    close(file);
    struct gt_trace_header header = {.version = GT_TRACE_VERSION, .process_id = (uint32_t)getpid()};
    memcpy(header.magic, GT_TRACE_MAGIC, sizeof header.magic);
    append(&header, sizeof header);
    write_pending();
    return !broken;
}

void gt_output_begin(void) {
    pthread_mutex_lock(&lock);
}

void gt_output_end(void) {
    write_pending();
    pthread_mutex_unlock(&lock);
}

void gt_output_end_lazily(void) {
    pthread_mutex_unlock(&lock);
}

void gt_output_record(enum gt_record_type type, struct gt_record_head *record, size_t size_bytes) {
    *record = (struct gt_record_head){.type = (uint16_t)type, .size_bytes = (uint16_t)size_bytes};
    append(record, size_bytes);
}

uint32_t gt_output_name(const char *text) {
    if (!text) return 0;
    const size_t length = strnlen(text, GT_TRACE_LONGEST_NAME);
    uint32_t hash = 2166136261U; // FNV-1a
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    struct name **bucket = &names[hash % (sizeof names / sizeof(struct name *))];
    for (const struct name *known = *bucket; known; known = known->next)
        if (strncmp(known->text, text, GT_TRACE_LONGEST_NAME) == 0) return known->number;

    struct name *name = calloc(1, sizeof *name + length + 1);
    if (!name) return 0;
    memcpy(name->text, text, length);
    name->number = ++name_count;
    name->next = *bucket;
    *bucket = name;
    const struct gt_record_head head = {.type = GT_RECORD_NAME, .size_bytes = (uint16_t)(sizeof head + length)};
    append(&head, sizeof head);
    append(text, length);
    return name->number;
}

void gt_output_event(enum gt_record_type type, const char *text, uint64_t count) {
    // CUPTI's clock is CLOCK_REALTIME, except under WSL. If CUPTI does not work, no record of its own will disagree.
    uint64_t now_ns = 0;
    if (cuptiGetTimestamp(&now_ns) != CUPTI_SUCCESS) now_ns = (uint64_t)time(NULL) * 1000000000U;
    gt_output_begin();
    struct gt_event_record record = {
        .name = gt_output_name(text),
        .time_ns = now_ns,
        .count = count,
    };
    gt_output_record(type, &record.head, sizeof record);
    gt_output_end();
}
