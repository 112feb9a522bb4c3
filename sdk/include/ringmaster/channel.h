/* Messages between enclaves, along the description's `channels`. No call waits. */
#ifndef RINGMASTER_CHANNEL_H
#define RINGMASTER_CHANNEL_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns a handle, or RM_ENOENT unless this enclave is one of its senders or receivers. */
int rm_channel_open(const char *name);

/*
 * Returns 0, or: RM_EACCES if this enclave is no sender; RM_EMSGSIZE past the channel's `size`;
 * RM_EDQUOT past `per_job`; RM_EAGAIN while this sender's part of the queue is full.
 */
int rm_channel_send(int channel, const void *message, size_t size);

/* The kernel fills this in, so no sender can forge it. */
struct rm_origin {
    int sender;      /* as from rm_channel_sender */
    uint64_t number; /* among that sender's on this channel, from 1 */
    uint64_t sent_ns;
};

/*
 * Takes a queue's next message, or copies the latest value, and returns its size. `origin` may be
 * NULL. Or it fails: RM_EAGAIN if there is none; RM_EACCES if this enclave is no receiver;
 * RM_EMSGSIZE if `room` is less than the channel's `size`.
 */
int rm_channel_receive(int channel, void *message, size_t room, struct rm_origin *origin);

/* Returns the number of an enclave that can send to this one, or RM_ENOENT. */
int rm_channel_sender(const char *enclave);

#ifdef __cplusplus
}
#endif

#endif
