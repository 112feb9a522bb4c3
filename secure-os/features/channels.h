/*
 * Messages between enclaves, in secure memory. Each pair of a sender and a receiver has a lane of
 * its own, with one writer and one reader. So no core waits or retries, and no sender can take
 * another's room.
 *
 * Invariant (proofs/cbmc/queue.c and latest.c): the sender writes only its draft's slot, which is
 * never one that the receiver holds or may take next, and publishes it only when it is whole. A
 * queue gives each message once and in order, and takes at most `per_job` in a job. A latest value
 * gives the newest.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include <ringmaster/abi/syscalls.h>

#include "features/names.h"

#define CHANNEL_LATEST_SLOTS 4

struct message {
    uint64_t number; /* among its sender's, from 1 */
    uint64_t time;
    uint64_t size;
    uint64_t words[];
};

#define CHANNEL_SLOT_WORDS(size)                                                                   \
    ((sizeof(struct message) + ((size_t)(size) + RM_CHUNK - 1) / RM_CHUNK * RM_CHUNK) / 8)

struct lane {
    uint64_t *slots;
    uint64_t sender; /* an enclave's index */
    bool is_one_way; /* the labels forbid the sender to learn that it is full */

    _Atomic uint64_t written, taken; /* of a queue */
    /* Of a latest value: Simpson's four slots, as two pairs. */
    atomic_bool latest_pair, pair_being_read, latest_of_pair[2];

    /* The sender's own. */
    struct message *draft; /* NULL while a message is being dropped */
    uint64_t draft_size, drafted;
    uint64_t sent, job, sent_in_job;
};

struct channel {
    bool is_queue;
    uint64_t size, depth, per_job;
};

/* One enclave's end of a channel. */
struct port {
    const struct channel *channel;
    struct lane *out, *in;
    size_t out_count, in_count;

    size_t lane; /* last read */
    const struct message *held;
};

/* These serve RM_SYS_CHANNEL_ calls. `job` is any number that differs between the sender's jobs. */
int64_t channels_send(struct port *port, const uint64_t *x, uint64_t job, uint64_t now);
int64_t channels_receive(struct port *port, uint64_t *x);
int64_t channels_read(struct port *port, uint64_t *x);
