/* The only code that touches the rings. It reads each shared value once, and has no loop. */
#ifndef RM_RING_H
#define RM_RING_H

#include <ringmaster/abi/ring.h>

/* Returns 0 once the rings are mapped. The calls below need that. */
int rm_ring_connect(void);

int rm_ring_push(const struct rm_sqe *sqe);

/* Copies out the next completion, which may be anything at all. */
int rm_ring_pop(struct rm_cqe *cqe);

#endif
