/* calls OPERATION FILE: nanoseconds for one of LMBench's calls, or for UnixBench's pipe test. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"

#define WARM_UP_NS 50000000
#define SAMPLE_NS  150000000

/* As in UnixBench. */
#define PIPE_BYTES 512

struct operation {
    const char *name;
    bool (*once)(void);
};

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void require(bool has_worked, const char *step)
{
    if (has_worked)
        return;
    perror(step);
    exit(EXIT_FAILURE);
}

/* The batches grow, so that reading the clock costs next to nothing. */
static long repeat_for(const struct operation *operation, int64_t duration)
{
    int64_t end = now_ns() + duration;
    long count = 0;

    while (now_ns() < end)
        for (long left = count / 8 + 1; left; left--, count++)
            require(operation->once(), operation->name);
    return count;
}

static const char *path;
static int file, zero, sink, ends[2];
static char bytes[PIPE_BYTES];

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
    return call_write(ends[1], bytes, sizeof bytes) == sizeof bytes &&
           call_read(ends[0], bytes, sizeof bytes) == sizeof bytes;
}

static double mean_time(const struct operation *operation)
{
    repeat_for(operation, WARM_UP_NS);

    int64_t start = now_ns();
    long count = repeat_for(operation, SAMPLE_NS);

    /* This waits for any writes that were put off. */
    require(close(sink) == 0, "close");
    return (double)(now_ns() - start) / (double)count;
}

int main(int argc, char **argv)
{
    static const struct operation operations[] = {
        {"null", null_call},      {"open", open_and_close},
        {"read", read_a_byte},    {"write", write_a_byte},
        {"stat", stat_by_name},   {"fstat", stat_by_descriptor},
        {"pipe", through_a_pipe}, {NULL, NULL},
    };

    require(argc == 3, "usage");
    path = argv[2];
    file = open(path, O_RDONLY);
    zero = open("/dev/zero", O_RDONLY);
    sink = open("/dev/null", O_WRONLY);
    require(file >= 0 && zero >= 0 && sink >= 0 && pipe(ends) == 0, "open");
    require(calls_prepare(), "prepare");
    for (const struct operation *each = operations; each->name; each++)
        if (strcmp(each->name, argv[1]) == 0)
            return printf("%.1f\n", mean_time(each)) < 0;
    return EXIT_FAILURE;
}
