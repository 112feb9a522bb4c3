/* For the cases that run on the host port, against real io_uring. These wait, as long as it takes.
 */
#ifndef REAL_H
#define REAL_H

#include "cases.h"

/* Runs one entry to its end, and gives its result. */
#define RUN(...) (PREPARE(0, __VA_ARGS__), next_outcome().result)

static inline struct rm_outcome next_outcome(void)
{
    struct rm_outcome outcome;
    int status;

    rm_submit();
    while ((status = rm_peek(&outcome)) == -RM_EAGAIN)
        rm_wait_period();
    CHECK_EQUAL(status, 0);
    return outcome;
}

/* Takes this many outcomes, in any order, and files each result under its user data. */
static inline void gather(int *results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct rm_outcome outcome = next_outcome();

        results[outcome.user_data] = outcome.result;
    }
}

static inline void check_quiet(void)
{
    struct rm_outcome outcome;

    rm_submit();
    for (int i = 0; i < 20; i++) {
        rm_wait_period();
        CHECK_EQUAL(rm_peek(&outcome), -RM_EAGAIN);
    }
}

static inline int await(rm_promise promise)
{
    int result;

    while (!rm_promise_poll(promise, &result))
        rm_wait_period();
    return result;
}

static inline int open_arena(size_t size)
{
    int arena;

    while ((arena = rm_arena_open(size)) == -RM_EAGAIN)
        rm_wait_period();
    return arena;
}

static inline char *shared(size_t size)
{
    char *memory = rm_arena_push(open_arena(size), size);

    CHECK(memory);
    return memory;
}

static inline char *shared_text(const char *text)
{
    return memcpy(shared(strlen(text) + 1), text, strlen(text) + 1);
}

static inline int create(const char *path)
{
    int fd = RUN(openat, RM_AT_FDCWD, path, RM_O_RDWR | RM_O_CREAT | RM_O_EXCL, 0600);

    CHECK(fd >= 0);
    return fd;
}

#endif
