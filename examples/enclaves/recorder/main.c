/*
 * Takes a reading each period, and appends it to the file that is its argument. Whatever Linux
 * does, that can't make it late: a reading that comes while Linux has the last is left out.
 */
#include <ringmaster/promise.h>
#include <stdio.h>
#include <string.h>

#define PATIENCE_NS 2000000000

struct log {
    const char *path;
    int file;
    uint64_t proxy; /* whose file that is */
    char line[48];  /* a promise needs this until it has its result */
};

static rm_promise open_log(const struct log *log)
{
    if (log->file >= 0 && log->proxy == rm_proxy_number())
        return rm_promise_value(log->file);

    struct rm_entry *entry = rm_get_entry();

    if (entry)
        rm_prep_openat(entry, RM_AT_FDCWD, log->path, RM_O_WRONLY | RM_O_CREAT | RM_O_APPEND, 0644);
    return rm_promise_entry(entry);
}

static rm_promise write_line(int file, void *context)
{
    struct log *log = context;

    log->file = file;
    log->proxy = rm_proxy_number();
    return rm_promise_write(file, log->line, strlen(log->line), RM_CURRENT_OFFSET);
}

int main(int argc, char **argv)
{
    struct log log = {.path = argc > 1 ? argv[1] : "/tmp/readings", .file = -1};
    rm_promise appended = rm_promise_value(0);
    unsigned recorded = 0;

    for (;; rm_wait_period()) {
        uint64_t reading = rm_now_ns();
        int result;

        if (!rm_promise_poll(appended, &result))
            continue;
        if (result < 0)
            rm_printf("a reading was lost: error %d\n", -result);
        else if (result > 0 && ++recorded % 100 == 0)
            rm_printf("%u readings are in %s\n", recorded, log.path);
        (void)snprintf(log.line, sizeof log.line, "%lu\n", reading);
        appended = rm_timeout(rm_then(open_log(&log), write_line, &log), PATIENCE_NS);
    }
}
