/* What Linux, and an enclave that observes another, can learn of it. Times are counter ticks. */
#ifndef RINGMASTER_ABI_STATUS_H
#define RINGMASTER_ABI_STATUS_H

#define RM_MOST_FRAMES 16

/* Of an enclave that holds secrets, Linux has only the first three, and the name. */
enum rm_status_item {
    RM_STATUS_STATE,
    RM_STATUS_STOPS, /* 0 after a child's exit, which is for its parent to report */
    RM_STATUS_RESTARTS,
    RM_STATUS_JOBS,
    RM_STATUS_OVERRUNS,
    RM_STATUS_MISSES,
    RM_STATUS_LONGEST_RUN,
    RM_STATUS_WORST_RESPONSE,
    RM_STATUS_CAUSE, /* of the last stop */
    RM_STATUS_EXIT_STATUS,
    RM_STATUS_FAULT, /* the last cause that was no exit, and then where that was */
    RM_STATUS_PC,
    RM_STATUS_CALLER,
    RM_STATUS_FRAMES,                                   /* return addresses, until a 0 */
    RM_STATUS_NAME = RM_STATUS_FRAMES + RM_MOST_FRAMES, /* a character each */
};

enum rm_state {
    RM_STATE_NOT_STARTED,
    RM_STATE_RUNNING,
    RM_STATE_RESTARTING,
    RM_STATE_STOPPED,
};

enum rm_cause {
    RM_CAUSE_NONE,
    RM_CAUSE_EXIT,
    RM_CAUSE_FAULT,
    RM_CAUSE_WATCHDOG,
    RM_CAUSE_REQUEST, /* by an enclave, or for Linux by its own reboot or panic */
};

/* An enclave with `update` exits with this to be replaced by the newest program that Linux has. */
#define RM_EXIT_TO_UPDATE 200

/* Linux's own status is one word: whether it is up, why it was last restarted, and how often. */
#define RM_LINUX_IS_UP          1
#define RM_LINUX_CAUSE_SHIFT    1
#define RM_LINUX_RESTARTS_SHIFT 8

#endif
