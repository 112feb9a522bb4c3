/*
 * Enclave to kernel: `svc #0`, with the number in x8 and arguments from x0. The status comes back
 * in x0 and results in x1 to x5. Everything travels in registers, so the kernel never follows an
 * enclave's pointer. The numbers stay clear of Linux's, which fail with RM_ENOSYS.
 */
#ifndef RINGMASTER_ABI_SYSCALLS_H
#define RINGMASTER_ABI_SYSCALLS_H

enum rm_syscall {
    /* (status): stops the enclave for good. */
    RM_SYS_EXIT = 0x1000,
    /* Ends the job. */
    RM_SYS_YIELD,
    /* -> jobs, overruns, misses, worst response, this job's release; times in counter ticks. */
    RM_SYS_STATS,
    /*
     * (tag, size) -> address, detail[2]. Maps a few more pages of a region that Linux has
     * registered. The status is the number of pages left: call again until it is 0.
     */
    RM_SYS_MAP_REGION,
    /* Raises the doorbell interrupt in Linux, so that it wakes sleeping pollers. */
    RM_SYS_WAKE_LINUX,
    /* (name[2]): the status is a handle to an owned device. */
    RM_SYS_DEVICE_OPEN,
    /* (handle, size) -> bytes[2]; the status is the count. */
    RM_SYS_DEVICE_READ,
    /* (handle, size, bytes[2]): the status is the count. */
    RM_SYS_DEVICE_WRITE,
};

#define RM_SYSCALL_REGISTERS 6

/* What two registers hold: a device's NUL-padded name, or one transfer. */
#define RM_DEVICE_CHUNK 16

#endif
