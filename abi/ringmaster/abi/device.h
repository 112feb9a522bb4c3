/* Proxy to module. After RM_IOCTL_ATTACH, RM_IOCTL_WAIT sleeps until an enclave rings the bell. */
#ifndef RINGMASTER_ABI_DEVICE_H
#define RINGMASTER_ABI_DEVICE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include <ringmaster/abi/ring.h>

#define RM_DEVICE_NAME "ringmaster"

struct rm_attach {
    __u64 enclave;
    __u64 pages[RM_RING_PAGES]; /* addresses in the proxy */
    struct rm_ring_layout layout;
};

#define RM_IOCTL_ATTACH _IOW('R', 0xc0, struct rm_attach)
#define RM_IOCTL_WAIT   _IO('R', 0xc1)

#endif
