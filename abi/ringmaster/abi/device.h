/* Proxy to module. */
#ifndef RINGMASTER_ABI_DEVICE_H
#define RINGMASTER_ABI_DEVICE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include <ringmaster/abi/mailbox.h>
#include <ringmaster/abi/ring.h>
#include <ringmaster/abi/syscalls.h>

#define RM_DEVICE_NAME "ringmaster"

struct rm_attach {
    __u64 enclave;
    __u64 pages[RM_RING_PAGES]; /* addresses in the proxy */
    struct rm_ring_layout layout;
};

struct rm_program {
    __u64 address, size; /* of its file, mapped in the proxy */
};

struct rm_spooled {
    __u32 words[RM_MOST_KEPT_TEXT / sizeof(__u32)];
};

struct rm_offer {
    __u8 uuid[16];
    __u32 size; /* of a call's buffers together */
    __u32 is_public, caller_count;
    __u32 callers[RM_MOST_CALLERS]; /* their users */
};

/* Returns 1 if the enclave waits for its program. A later call replaces the rings. */
#define RM_IOCTL_ATTACH _IOW('R', 0xc0, struct rm_attach)
/* Sleeps until an enclave rings the bell. */
#define RM_IOCTL_WAIT _IO('R', 0xc1)
/* Fails with EBADMSG for a program that is neither the firmware's own nor signed by its maker. */
#define RM_IOCTL_START _IOW('R', 0xc2, struct rm_program)
/* Turns on RM_COMMAND_STATUS, which the ring's own restrictions can't tell from other commands. */
#define RM_IOCTL_ALLOW_STATUS _IO('R', 0xc3)
/* Returns the size of the text that a child has left. Fails with ENODEV for any other enclave. */
#define RM_IOCTL_TAKE_SPOOLED _IOR('R', 0xc4, struct rm_spooled)
/* Before the first attach: the enclave is to take calls. */
#define RM_IOCTL_OFFER_CALLS _IOW('R', 0xc5, struct rm_offer)
/* Returns 1 if the enclave waits for a program. */
#define RM_IOCTL_AWAITS_PROGRAM _IO('R', 0xc6)

#endif
