/* The proxy's side of /dev/ringmaster. */
#ifndef PROXY_MODULE_H
#define PROXY_MODULE_H

#include <liburing.h>
#include <stdbool.h>

/* Only root can. */
int module_open(bool may_inspect);

/* Most enclaves need none, so only module_attach reports a failure. */
void module_map_program(unsigned long enclave);

/* Gives the enclave its rings, and its program if it waits for that. */
void module_attach(int device, const struct io_uring *ring, unsigned long enclave);

/* Wakes the poller whenever the enclave asks. Returns once the enclave has restarted. */
void module_wake_on_demand(int device, const struct io_uring *ring);

#endif
