/* Transfers on the description's `buses`, which the secure OS makes. No call waits. */
#ifndef RINGMASTER_BUS_H
#define RINGMASTER_BUS_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes "BUS/TEMPLATE". Returns a handle, or RM_ENOENT unless this enclave is allowed it. */
int rm_bus_open(const char *name);

/*
 * Asks for one transfer. Returns 0, or: RM_EACCES for a chip select, and RM_ERANGE for data, that
 * is not allowed; RM_EBUSY until the last one for this select has ended; RM_EDQUOT for a second in
 * one job.
 */
int rm_bus_submit(int transfer, uint32_t select, uint32_t data);

struct rm_bus_result {
    uint32_t value; /* what the template's `read` steps gathered */
    uint64_t ended_ns;
};

/*
 * Gets the result of the last transfer for this select. Returns 0, or: RM_EAGAIN until it has
 * ended; RM_EIO after a bus error; RM_ETIMEDOUT if it was cut off, with `ended_ns` set; RM_ENOENT
 * if there was none.
 */
int rm_bus_result(int transfer, uint32_t select, struct rm_bus_result *result);

#ifdef __cplusplus
}
#endif

#endif
