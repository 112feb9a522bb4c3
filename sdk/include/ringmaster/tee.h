/*
 * Calls from programs in Linux, which make them with libteec. The description's `calls` says who
 * may. No function here waits, and all that they give is a checked copy in private memory.
 *
 * A compromised Linux can make any call at all, in any caller's name.
 */
#ifndef RINGMASTER_TEE_H
#define RINGMASTER_TEE_H

#include <ringmaster.h>
#include <ringmaster/abi/mailbox.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As TEEC_PARAM_TYPES, of RM_TEE_NONE and the RM_TEE_VALUE_ and RM_TEE_BUFFER_ types. */
#define RM_TEE_TYPES(a, b, c, d) ((a) | (b) << 4 | (c) << 8 | (d) << 12)

struct rm_tee_parameter {
    uint32_t a, b; /* of a value */
    void *buffer;  /* zeroes, unless it is input */
    size_t size;   /* set an output's to what you have written, or to what you would need */
};

struct rm_tee_call {
    uint32_t command;
    uint32_t types;   /* compare it with RM_TEE_TYPES before you use a parameter */
    uint32_t session; /* each has a number of its own, while Linux runs */
    int caller;       /* as rm_tee_caller gives, or -1 for any other process */
    struct rm_tee_parameter parameters[RM_TEE_PARAMETERS];
};

/*
 * Takes the call that waits, and returns 0. Its buffers lie in `memory`, each at a multiple of 8
 * bytes from its start. Or it fails: RM_EAGAIN if none waits; RM_EBUSY until the last has had its
 * reply; RM_EPROTO or RM_EMSGSIZE if it has turned away one that is malformed, or that doesn't fit.
 *
 * A call ends rm_wait_event with RM_EVENT_INPUT. Linux can call without end, so take one in a job,
 * or as many as you have time for.
 */
int rm_tee_receive(struct rm_tee_call *call, void *memory, size_t size);

/*
 * Sends the call's outputs, with RM_TEE_SUCCESS or an error. An output that needs more than its
 * room makes that RM_TEE_SHORT_BUFFER. Returns 0, or RM_EINVAL if no call awaits a reply.
 */
int rm_tee_reply(const struct rm_tee_call *call, uint32_t result);

/* Returns that service's number, or RM_ENOENT unless it is under `callers`. */
int rm_tee_caller(const char *service);

#ifdef __cplusplus
}
#endif

#endif
