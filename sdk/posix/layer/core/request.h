/* A request to Linux has a block of shared memory, which Linux owns while it is in flight. */
#ifndef POSIX_REQUEST_H
#define POSIX_REQUEST_H

#include <stddef.h>

#include "../../../lib/dispatch.h"
#include "file.h"

/* Smaller blocks are rounded up to this, so that they can be kept for the next call. */
#define SMALL_BLOCK 1024U

enum new_files {
    NO_NEW_FILE,
    NEW_FILE_AS_RESULT,
    /* Two descriptors follow the struct rm_call in the block. */
    NEW_FILES_AFTER_CALL,
};

struct request {
    struct request *next;
    /* The request holds a reference, so the file stays open in Linux until it is freed. */
    struct file *file;
    uint8_t *memory;
    /* The proxy sees `memory` at this address. */
    uint64_t address;
    /* This is the file offset of the block's first byte. */
    uint64_t offset;
    /* Its new files are descriptors of the proxy with this number. */
    uint64_t proxy;
    union {
        /* Readahead expires, so a read of a regular file records this, in ticks. */
        uint64_t submitted_at;
        /* Writes are numbered as they are queued. */
        uint64_t serial;
    };
    /* This is the ID of the thread that has made a turn, an RPC or an ordered write to a stream. */
    int thread;
    uint32_t capacity;
    /* These bound the bytes that are yet to be written, or copied to the program. */
    uint32_t start, end;
    int result;
    uint8_t opcode;
    /* This is the size of the socket address at the block's start, if there is one. */
    uint8_t address_size;
    /* New files are closed on release, unless the caller has claimed them. */
    uint8_t new_files;
    bool is_in_flight, is_abandoned, needs_cancel;
    bool is_readahead;
    bool runs_to_completion;
    /* A turn never goes to Linux. It is a call's place in its file's `turns`. */
    bool is_turn;
};

/* The size of one request, and of one write queue, are limited in proportion to the quota. */
uint32_t request_find_max_size(void);
uint32_t max_queued_bytes(void);

static inline uint32_t request_max_size(void)
{
    extern uint32_t known_max_size;

    return known_max_size ? known_max_size : (known_max_size = request_find_max_size());
}

/* Fails with EAGAIN until Linux shares more, with ENOBUFS until one is freed, or with ENODEV. */
int request_try_alloc(size_t size, struct file *file, struct request **request);

/* Returns whether half of the requests, and half of the shared memory, are unused. */
bool requests_are_half_free(void);

/* Returns the cached small blocks to the pool, and reports whether there were any. */
bool requests_shrink_cache(void);

/* Returns whether a request is abandoned or another thread's, and so will be freed unaided. */
bool requests_will_be_freed(void);

/* Fails as rm_dispatch does. */
int request_submit(struct request *request, struct rm_dispatch *what);

/* Links the request after `first`, so Linux starts it only once that has succeeded. */
int request_submit_linked(const struct rm_dispatch *first, struct request *request,
                          struct rm_dispatch *what);

/* Gives the caller its new files. Returns false if they were lost with their proxy. */
bool request_claim_files(struct request *request);

/* Frees the request. One that is in flight is abandoned, and freed when it completes. */
void request_release(struct request *request);

/* Retries the cancellations that found the ring full. */
void requests_cancel_abandoned(void);

#endif
