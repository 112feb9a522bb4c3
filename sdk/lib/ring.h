/* The only code that touches the rings. It reads each shared value once, and has no loop. */
#ifndef RM_RING_H
#define RM_RING_H

#include <stdbool.h>

#include <ringmaster/abi/ring.h>

/* Returns 0 once the rings are mapped. The calls below need that. */
int rm_ring_connect(void);

/* Whether Linux says that another proxy has attached. */
bool rm_ring_is_stale(void);

/* Returns true if it has left the rings for newer ones, which know nothing of earlier requests. */
bool rm_ring_renew(void);

/* How many rings came before these. */
uint64_t rm_ring_generation(void);

int rm_ring_push(const struct rm_sqe *sqe);

/* Copies out the next completion, which may be anything at all. */
int rm_ring_pop(struct rm_cqe *cqe);

#endif
