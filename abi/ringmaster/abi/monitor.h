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
/* (a set of enum rm_power, the base and size of the RAM with Linux's kernel): what Linux may ask
 * for. Until then, nothing. -> how many of Linux's ranges of RAM this machine may have. */
#define RM_MONITOR_ALLOW 0xf200ff02UL
/* -> whether there is a seed, then its 32 bytes. There is one at most once in each boot. */
#define RM_MONITOR_TAKE_SEED 0xf200ff03UL
/* From U-Boot, once: (Linux's device tree, or 0 for no Linux; its kernel). It never returns. */
#define RM_MONITOR_HAND_OVER 0xf200ff04UL

/* (RM_POWER_OFF or RM_POWER_RESET): stops the machine. */
#define RM_MONITOR_STOP 0xf200ff05UL
/* While no core runs Linux: forgets it on all, and enters it on this one as at boot. */
#define RM_MONITOR_RESTART_LINUX 0xf200ff06UL

#define RM_SEED_WORDS 4

#ifndef __ASSEMBLER__
enum rm_power {
    RM_POWER_OFF = 1,
    RM_POWER_RESET = 2,
    RM_POWER_SUSPEND = 4,
    RM_POWER_UNPLUG = 8,
    RM_POWER_RESTART_LINUX = 16, /* Linux's call to reset the machine then means this */
};

enum rm_linux_event {
    RM_LINUX_INTERRUPTED,
    RM_LINUX_CALLED,
    /* Linux has not asked for this core, or has left it. */
    RM_LINUX_ABSENT,
    RM_LINUX_ASKS_FOR_RESTART,
};
#endif

#endif
