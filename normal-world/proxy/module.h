/* These are the proxy's calls to /dev/ringmaster. */
#ifndef PROXY_MODULE_H
#define PROXY_MODULE_H

#include <liburing.h>
#include <stdbool.h>

#include "programs.h"

/* Only root can open the device. */
int module_open(const struct settings *settings);

/* Most enclaves need no program, so a failure is reported later, by module_attach. */
void module_map_program(const struct program *choice);

/* Gives the enclave its rings, and its program if it waits for that. */
void module_attach(int device, const struct io_uring *ring, const struct settings *settings);

/* Prints what a faulted enclave has left for its proxy, if it has left anything. */
void module_finish_writes(int device, const struct io_uring *ring);

/* Wakes the poller whenever the enclave asks. Returns once it has restarted, or awaits a program.
 */
void module_wake_on_demand(int device, const struct io_uring *ring, bool takes_updates);

#endif
