/*
 * Secure OS to its dispatcher in TF-A. The kernel runs Linux as it runs an enclave: one call enters
 * the normal world, and returns when something there needs the kernel.
 */
#ifndef RINGMASTER_ABI_MONITOR_H
#define RINGMASTER_ABI_MONITOR_H

/* (the reply to Linux's last call) -> enum rm_linux_event, then the call's x0 to x4. */
#define RM_MONITOR_RUN_LINUX 0xf200ff00UL
/* (MPIDR) -> a PSCI status. The core enters the secure OS at its load address. */
#define RM_MONITOR_START_CORE 0xf200ff01UL

/* Makes a core look again at what it should run. TF-A's ports keep SGIs 8 to 15 secure. */
#define RM_MONITOR_SGI 8U

enum rm_linux_event {
    RM_LINUX_INTERRUPTED,
    RM_LINUX_CALLED,
    /* Linux has not asked for this core yet. */
    RM_LINUX_ABSENT,
};

#endif
