/*
 * The text that a child had printed and not yet sent when it ended. Its memory goes back to its
 * parent at once, so the text waits here for whichever comes first: its proxy, or its next life.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include <ringmaster/abi/syscalls.h>

struct enclave;

struct spool {
    /* 0 while it is empty. Otherwise as RM_SMC_SPOOL_TICKET, and never the same twice. */
    _Atomic uint64_t ticket;
    _Atomic uint64_t taken; /* the last ticket whose text Linux has read: all that Linux writes */
    uint64_t fills, fault_handler;
    uint8_t text[RM_MOST_KEPT_TEXT];
};

/* Work: serves RM_SYS_SPOOL. */
int64_t spool_fill(void *subject);
/* Work: gives a child that has just been loaded the text that Linux hasn't taken. */
void spool_restore(struct enclave *child);

int64_t spool_serve_linux(struct spool *spool, const uint64_t call[5]);
