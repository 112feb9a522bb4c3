/* The enclave's io_uring takes only the requests that the settings allow. */
#ifndef PROXY_RINGS_H
#define PROXY_RINGS_H

#include <liburing.h>

#include <ringmaster/abi/ring.h>

#include "settings.h"

/* The poller and its workers get the rights that the caller has now. They take no request yet. */
void rings_create(struct io_uring *ring, const struct settings *settings, int device, int calls);

void rings_enable(struct io_uring *ring);

/* Ends the requests that wait for input, since each would keep its file open. */
void rings_cancel_input(const struct io_uring *ring);

/* Wakes the poller only if the enclave has submitted something. */
void rings_wake_poller(const struct io_uring *ring);

const volatile struct rm_ring_notes *rings_notes(const struct io_uring *ring);

#endif
