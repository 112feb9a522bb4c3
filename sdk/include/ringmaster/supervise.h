/* Watching other enclaves and Linux, and acting on them. The description gives each right. */
#ifndef RINGMASTER_SUPERVISE_H
#define RINGMASTER_SUPERVISE_H

#include <ringmaster.h>
#include <ringmaster/abi/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Whether Linux's kernel has been heard from within `linux.watchdog`, or 3s without that key. It is
 * false until Linux has booted, and after a panic. A compromised Linux can say either.
 */
bool rm_linux_is_up(void);

/* How often the secure OS has restarted Linux, in this boot. */
uint64_t rm_linux_restarts(void);

/* Returns a handle, or RM_ENOENT unless the name is under `observes` or `supervises`. */
int rm_peer_open(const char *name);

struct rm_peer_stats {
    enum rm_state state;
    enum rm_cause cause; /* of its last stop */
    int exit_status;     /* if that was an exit */
    uint64_t restarts;
    uint64_t jobs, overruns, misses; /* of all its lives */
    uint64_t longest_run_ns, worst_response_ns;
};

/* Returns 0, or RM_EPERM for any other handle. The figures are read one after the other. */
int rm_peer_get_stats(int peer, struct rm_peer_stats *stats);

/*
 * Stops it as a fault would, and starts it again with its count of restarts in a row at 0. One that
 * has stopped for good starts too. Returns 0 at once, or: RM_EPERM unless it is under `supervises`;
 * RM_EAGAIN while it waits for its proxy to bring its program.
 */
int rm_peer_restart(int peer);

/* These fail with RM_EPERM unless `may` has them. The first returns before Linux has stopped. */
int rm_restart_linux(void);
/* These two write every safe state first, and don't return. */
int rm_reset_machine(void);
int rm_power_off(void);

#ifdef __cplusplus
}
#endif

#endif
