/*
 * An RPC sends one request to Linux and waits for the reply. It starts after all earlier writes,
 * and its results are copied to private memory, where the caller can validate them.
 */
#ifndef POSIX_RPC_H
#define POSIX_RPC_H

#include <limits.h>
#include <string.h>

#include "../call/wait.h"

struct argument {
    uint64_t value;
    const void *in;
    void *out;
    size_t size;
    /* The result says how much of `out` was written. */
    bool result_is_size;
};

#define VALUE(number)         ((struct argument){.value = (uint64_t)(number)})
#define BYTES_IN(from, bytes) ((struct argument){.in = (from), .size = (bytes)})
#define BYTES_OUT(to, bytes)  ((struct argument){.out = (to), .size = (bytes)})
#define SOME_OUT(to, bytes)   ((struct argument){.out = (to), .size = (bytes), .result_is_size = 1})
#define IN(object)            BYTES_IN(object, sizeof *(object))
#define OUT(object)           BYTES_OUT(object, sizeof *(object))
#define IN_OUT(object)                                                                             \
    ((struct argument){.in = (object), .out = (object), .size = sizeof *(object)})

/* A path that is too long is sent without its NUL, so Linux refuses it. */
static inline struct argument path_argument(const char *path)
{
    return BYTES_IN(path, path ? strnlen(path, PATH_MAX - 1) + 1 : 0);
}

struct rpc {
    /* The arguments, if there are any, go in `addr` and `off`. */
    struct rm_sqe sqe;
    /* If this is set, the proxy serves the call, and `sqe` is unused. */
    enum rm_call_number call;
    /* A larger result is invalid, and becomes EPROTO. */
    int32_t max_result;
    enum new_files new_files;
    bool is_one_way;
    /* Set this if queued writes can't change the reply, and may be waiting for the caller. */
    bool overtakes_writes;
    const struct argument *arguments;
    size_t count;
};

long rpc_call(const struct rpc *what);

#define ARGUMENTS(...)                                                                             \
    .arguments = (const struct argument[]){__VA_ARGS__},                                           \
    .count = sizeof((const struct argument[]){__VA_ARGS__}) / sizeof(struct argument)

#define RPC(...) rpc_call(&(const struct rpc){__VA_ARGS__})

/* This makes a call that the proxy serves, and whose only successful result is 0. */
#define PROXY_CALL(number, ...) RPC(.call = (number), ARGUMENTS(__VA_ARGS__))

/* A call that the proxy waited in would hold up all the others, so it is tried again after this. */
static inline int pause_before_retry(void)
{
    uint64_t next = rm_now_ns() + NANOSECONDS / 1000;

    return AWAIT(rm_now_ns() >= next);
}

#endif
