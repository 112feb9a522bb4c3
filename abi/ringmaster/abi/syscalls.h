/*
 * Enclave to kernel: `svc #0`, with the number in x8 and arguments from x0. The status comes back
 * in x0 and results in x1 to x5. Times are in counter ticks. Everything travels in registers, so
 * the kernel never follows an enclave's pointer. The numbers stay clear of Linux's, which fail with
 * RM_ENOSYS.
 */
#ifndef RINGMASTER_ABI_SYSCALLS_H
#define RINGMASTER_ABI_SYSCALLS_H

enum rm_syscall {
    /* (status, 0 or RM_IF_SUPERVISED): stops the enclave. */
    RM_SYS_EXIT = 0x1000,
    /* (0 or RM_STILL_WAITING, 0 or RM_YIELD_TO_LINUX): ends the job. */
    RM_SYS_YIELD,
    /* -> jobs, overruns, misses, worst response, this job's release. The status is its longest run.
     */
    RM_SYS_STATS,
    /*
     * (tag, size) -> address, detail[2], whether it was mapped before, how often the rings have
     * been replaced. Maps a few more pages of a region that Linux has registered. The status is the
     * number of pages left: call again until it is 0. For the rings, it takes any newer ones.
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
    /* (index) -> tag, size: a region that Linux has registered, perhaps before a restart. */
    RM_SYS_DESCRIBE_REGION,

    /* (0 or RM_STILL_WAITING, until): ends the job. The next starts then, or at an event. */
    RM_SYS_WAIT,
    /* (0 or RM_KEEP_INTERRUPTS): the status is a set of RM_EVENT_ values. */
    RM_SYS_TAKE_EVENTS,
    /* (time): replaces the alarm. */
    RM_SYS_ALARM,
    /* (address): where signals enter, with their number in x0 and the stack as it was. */
    RM_SYS_SIGNAL_ENTRY,
    /* (set): holds these back. The status is the set that was held back before. */
    RM_SYS_SIGNAL_MASK,
    /* Resumes what the signal interrupted. */
    RM_SYS_SIGNAL_RETURN,

    /* (size, old address, old size) -> address of zeroed pages. Any old ones move to their start.
     */
    RM_SYS_MEMORY_MAP,
    /* (address, size) */
    RM_SYS_MEMORY_UNMAP,
    /* (address, size, enum rm_access) */
    RM_SYS_MEMORY_PROTECT,
    /* -> bytes[4] */
    RM_SYS_RANDOM,

    /* (name[6]): the status is a handle to the child. */
    RM_SYS_SPAWN,
    /* (handle, signal) */
    RM_SYS_SIGNAL_CHILD,
    /* (handle) -> the signal that stopped it or 0, its exit status. Takes back its memory. */
    RM_SYS_REAP,

    /*
     * -> its budget and period; in bytes, its `shared_memory`, its heap and stack together, and
     * what is reserved for the stack.
     */
    RM_SYS_LIMITS,
    /* -> the pc, x0 and x8 that the signal interrupted. The next signal may now come. */
    RM_SYS_SIGNAL_LEAVE,

    /* (index, offset) -> enum rm_name, bytes[4] of a name. The status is its handle. */
    RM_SYS_NAME,

    /*
     * (handle, size << 32 | receiver << 16 | offset, bytes[4]): chunks come in order, and the last
     * one sends. The status is the number of receivers, each of which gets a copy of its own.
     */
    RM_SYS_CHANNEL_SEND,
    /* (handle, room) -> sender, number, time. The status is the message's size. */
    RM_SYS_CHANNEL_RECEIVE,
    /* (handle, offset) -> bytes[4] of that message. Its last chunk takes it off the queue. */
    RM_SYS_CHANNEL_READ,

    /* After RM_EINTR, call again. */
    RM_SYS_ATOMIC_BEGIN,
    RM_SYS_ATOMIC_END,

    /* (nonce[4]): makes a struct rm_statement. */
    RM_SYS_ATTEST,
    /* (offset) -> bytes[4] of it. */
    RM_SYS_STATEMENT,

    /* (handle, pc, sp, x0, x1) */
    RM_SYS_TASK_CREATE,
    RM_SYS_TASKS_START,
    /* (handle) */
    RM_SYS_LOCK,
    RM_SYS_UNLOCK,

    /* (handle, select, data) */
    RM_SYS_BUS_SUBMIT,
    /* (handle, select) -> when the transfer ended. The status is what it read. */
    RM_SYS_BUS_RESULT,

    /* -> how long it has run since it was loaded, and how long the caller's job has. */
    RM_SYS_RUN_TIME,
    /* -> the calendar's floor in nanoseconds since 1970, and ID_AA64ISAR0_EL1. */
    RM_SYS_PLATFORM,
    /*
     * (address, struct rm_kept_text *): where it enters once, after a fault or as a child that is
     * killed, on an empty stack and with an enum rm_after_fault in x0. A restart leaves that
     * variable, which starts as zeroes, as it is.
     */
    RM_SYS_FAULT_HANDLER,
    /* (handle): the status is the set of RM_LINE_ errors since the last call. */
    RM_SYS_DEVICE_ERRORS,
    /* (pc, x0, x8): undoes RM_SYS_SIGNAL_LEAVE, for a handler that restores the rest and returns.
     */
    RM_SYS_SIGNAL_REENTER,
    /*
     * (task, or -1 for `main`; round): the caller's time goes to that thread,
     * which holds a lock that it needs, until the next RM_SYS_TASKS_RECALL. The status is the
     * round, which counts those. If the caller has given another, nothing is lent.
     */
    RM_SYS_TASK_LEND,
    RM_SYS_TASKS_RECALL,
    /*
     * (handle, bit rate, RM_FORMAT_ bits) -> the UART's rate and format. A rate of 0 changes
     * nothing. The status is 1 while it sends.
     */
    RM_SYS_DEVICE_LINE,
    /* From a child's fault handler: leaves its struct rm_kept_text for Linux, or its next life. */
    RM_SYS_SPOOL,
    /* (handle) -> a region's or a device's address, size, whether it is writable, DMA address. */
    RM_SYS_WINDOW,
    /*
     * (count << 32 | a device's handle, up to 5 accesses) -> those, with what was read. Each is
     * value << 32 | offset, with RM_REGISTER_WRITE for a write.
     */
    RM_SYS_REGISTERS,
    /* (address): the status is the physical address of that byte of Linux's, or 0. */
    RM_SYS_SHARED_ADDRESS,

    /* The status is Linux's, as status.h describes. */
    RM_SYS_LINUX_STATUS,
    /* (handle, enum rm_status_item): the status is that item of a peer. */
    RM_SYS_PEER_STATUS,
    /* (handle) */
    RM_SYS_PEER_RESTART,
    /* (enum rm_power) */
    RM_SYS_POWER,

    /* (label[4]) -> key[4] */
    RM_SYS_KEY,
    /* (handle, least): the status is the counter, once it has at least that value for good. */
    RM_SYS_COUNTER,
};

/* What the fault handler may do. */
enum rm_after_fault {
    RM_AFTER_HASTE,   /* it has a few jobs at most, and its first wait ends it */
    RM_AFTER_WAITING, /* for as long as it likes */
};

#define RM_MOST_KEPT_TEXT 4096

struct rm_kept_text {
    unsigned long size;
    char text[RM_MOST_KEPT_TEXT + 1];
};

enum rm_name {
    RM_NAME_CHANNEL,
    RM_NAME_SENDER,
    RM_NAME_TASK,
    RM_NAME_LOCK,
    RM_NAME_TRANSFER, /* BUS/TEMPLATE */
    RM_NAME_REGION,
    RM_NAME_DEVICE, /* one that is mapped */
    RM_NAME_PEER,
    RM_NAME_COUNTER,
    RM_NAME_CALLER,
};

/* The library awaits Linux's answer to a call, which doesn't end the program's start-up. */
#define RM_YIELD_TO_LINUX 1

/* The program has finished nothing since its last wait, so this one feeds no watchdog. */
#define RM_STILL_WAITING 1

/* The library would wait for Linux first, unless that delays a safe state or a restart. */
#define RM_IF_SUPERVISED 1

/* The library has only slept, so the program has yet to hear of a device's edge. */
#define RM_KEEP_INTERRUPTS 1

#define RM_SYSCALL_REGISTERS 6
#define RM_RANDOM_CHUNK      32
#define RM_CHUNK             32

/* What two registers hold: a device's NUL-padded name, or one transfer. */
#define RM_DEVICE_CHUNK 16

#endif
