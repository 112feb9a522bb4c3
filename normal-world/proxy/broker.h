/*
 * The broker makes the calls that Linux can't restrict to the granted paths. It runs as the same
 * user as the I/O process, but is out of the enclave's reach.
 */
#ifndef PROXY_BROKER_H
#define PROXY_BROKER_H

#include "sandbox.h"

/* Call this as root, in the supervisor's child. */
__attribute__((noreturn)) void broker_run(int channel, const struct sandbox *sandbox);

#endif
