/*
 * calls FOLDER ROW...: nanoseconds for each of LMBench's calls, or for UnixBench's pipe test.
 *
 * `mk-4k` makes files of 4KiB and removes them, and so gives the figure of `rm-4k` too.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "calls.h"
#include "sample.h"

#define WARM_UP_NS 2000000
#define SAMPLE_NS  5000000

/* As in UnixBench. */
#define PIPE_BYTES 512

#define FILES 32

struct operation {
    const char *name;
    bool (*once)(void);
};

static const char path[] = "small";
static int file, zero, sink, ends[2];
static char bytes[10 << 10];

static bool null_call(void)
{
    return call_nothing() >= 0;
}

static bool open_and_close(void)
{
    long opened = call_open(path);

    return opened >= 0 && call_close((int)opened) == 0;
}

static bool read_a_byte(void)
{
    return call_read(zero, bytes, 1) == 1;
}

static bool write_a_byte(void)
{
    return call_write(sink, bytes, 1) == 1;
}

static bool stat_by_name(void)
{
    return call_stat(path) == 0;
}

static bool stat_by_descriptor(void)
{
    return call_fstat(file) == 0;
}

static bool through_a_pipe(void)
{
    return call_write(ends[1], bytes, PIPE_BYTES) == PIPE_BYTES &&
           call_read(ends[0], bytes, PIPE_BYTES) == PIPE_BYTES;
}

/* The batches grow, so that reading the clock costs next to nothing. */
static long repeat_for(const struct operation *operation, int64_t duration)
{
    int64_t end = now_ns() + duration;
    long count = 0;

    while (!count || now_ns() < end)
        for (long left = count / 2 + 1; left; left--, count++)
            require(operation->once(), operation->name);
    return count;
}

/* A call that asks Linux first waits for any writes that were put off. */
static int64_t end_of_sample(void)
{
    require(null_call(), "null");
    return now_ns();
}

static void time_operation(const struct operation *operation)
{
    /* The first may wait for shared memory, or for QEMU to translate it. */
    require(operation->once(), operation->name);
    repeat_for(operation, WARM_UP_NS);

    int64_t start = now_ns();
    long count = repeat_for(operation, SAMPLE_NS);

    printf("%s=%ld ", operation->name, (end_of_sample() - start) / count);
}

static void make_and_remove(long size, int64_t times[3])
{
    char names[FILES][sizeof "scratch00"];

    for (unsigned i = 0; i < FILES; i++)
        (void)snprintf(names[i], sizeof *names, "scratch%u", i);
    times[0] = end_of_sample();
    for (unsigned i = 0; i < FILES; i++) {
        int made = (int)call_create(names[i]);

        require(made >= 0 && (!size || call_write(made, bytes, size) == size), "make");
        require(call_close(made) == 0, "close");
    }
    times[1] = end_of_sample();
    for (unsigned i = 0; i < FILES; i++)
        require(call_unlink(names[i]) == 0, "remove");
    times[2] = end_of_sample();
}

static void time_files(long kibibytes)
{
    int64_t times[3];

    require((size_t)kibibytes << 10 <= sizeof bytes, "usage");
    /* The first is the warm-up. */
    make_and_remove(kibibytes << 10, times);
    make_and_remove(kibibytes << 10, times);
    printf("mk-%ldk=%ld rm-%ldk=%ld ", kibibytes, (times[1] - times[0]) / FILES, kibibytes,
           (times[2] - times[1]) / FILES);
}

int main(int argc, char **argv)
{
    static const struct operation operations[] = {
        {"null", null_call},      {"open", open_and_close},
        {"read", read_a_byte},    {"write", write_a_byte},
        {"stat", stat_by_name},   {"fstat", stat_by_descriptor},
        {"pipe", through_a_pipe}, {NULL, NULL},
    };

    require(argc > 2 && chdir(argv[1]) == 0, "usage");
    file = open(path, O_RDONLY);
    zero = open("/dev/zero", O_RDONLY);
    sink = open("/dev/null", O_WRONLY);
    require(file >= 0 && zero >= 0 && sink >= 0 && pipe(ends) == 0, "open");
    require(calls_prepare(), "prepare");
    /* Otherwise musl would write the first figure at once. */
    require(setvbuf(stdout, NULL, _IOFBF, 0) == 0, "buffer");
    for (char **row = argv + 2; *row; row++) {
        if (strncmp(*row, "mk-", 3) == 0)
            time_files(strtol(*row + 3, NULL, 10));
        for (const struct operation *each = operations; each->name; each++)
            if (strcmp(each->name, *row) == 0)
                time_operation(each);
    }
    return puts("") < 0;
}
