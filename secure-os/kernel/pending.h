/* For the features that see a device's interrupt, and not its cause. */
#ifndef PENDING_H
#define PENDING_H

#include <stdbool.h>
#include <stdint.h>

/* Whether its level is high, or it has had an edge since the last call. It may be masked. */
bool interrupts_take_pending(uint32_t id);

#endif
