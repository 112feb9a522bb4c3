/*
 * The shared memory through which Linux calls an enclave, one call at a time. Linux fills it in and
 * then changes `sent`. The enclave copies that number to `taken`, and after its reply to `replied`.
 */
#ifndef RINGMASTER_ABI_MAILBOX_H
#define RINGMASTER_ABI_MAILBOX_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define RM_TAG_MAILBOX  (~0UL)
#define RM_MOST_CALLERS 16

/* The values of these are GlobalPlatform's. */
#define RM_TEE_NONE         0U
#define RM_TEE_VALUE_IN     1U
#define RM_TEE_VALUE_OUT    2U
#define RM_TEE_VALUE_INOUT  3U
#define RM_TEE_BUFFER_IN    5U
#define RM_TEE_BUFFER_OUT   6U
#define RM_TEE_BUFFER_INOUT 7U

#define RM_TEE_SUCCESS        0U
#define RM_TEE_FAILED         0xffff0000U
#define RM_TEE_ACCESS_DENIED  0xffff0001U
#define RM_TEE_EXCESS_DATA    0xffff0004U
#define RM_TEE_BAD_PARAMETERS 0xffff0006U
#define RM_TEE_NOT_FOUND      0xffff0008U
#define RM_TEE_NOT_SUPPORTED  0xffff000aU
#define RM_TEE_SHORT_BUFFER   0xffff0010U
#define RM_TEE_TARGET_DEAD    0xffff3024U

#define RM_TEE_PARAMETERS 4

/* A call's `types` has four bits for each parameter. */
#define RM_TEE_TYPE(types, index) ((types) >> 4 * (index)&0xfU)
#define RM_TEE_IS_INPUT           1U
#define RM_TEE_IS_OUTPUT          2U
#define RM_TEE_IS_BUFFER          4U

struct rm_mailed_call {
    uint32_t command, types;
    uint32_t session;
    int32_t caller; /* its place in `callers`, or -1 */
    struct {
        uint32_t a, b; /* of a buffer, `a` is its size */
    } parameters[RM_TEE_PARAMETERS];
};

struct rm_mailbox {
    uint32_t sent, taken, replied;
    uint32_t result;
    struct rm_mailed_call call;
};

/* The buffers start here, one after the other, with the sizes that Linux gave. */
#define RM_MAILBOX_OVERHEAD 64

#endif
