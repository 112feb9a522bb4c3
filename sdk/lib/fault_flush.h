/* After a fault, the writes that were accepted and have not reached Linux go to the proxy. */
#ifndef RM_FAULT_FLUSH_H
#define RM_FAULT_FLUSH_H

#include <ringmaster.h>

#include <ringmaster/abi/syscalls.h>

/* This text is waiting for the shared page. It outlives a restart, and a child. */
extern struct rm_kept_text rm_print_queue;

/* Registers the fault handler with the secure OS. Call it before accepting a write. */
void rm_arm_fault_flush(void);

/* Leaves a write for the proxy to finish. `ticket` is that of its request in flight, or 0. */
void rm_hand_over_write(int fd, uint64_t address, uint32_t size, uint64_t offset, uint64_t ticket);

/* The fault handler calls these. The first is weak, since only the C library has files. */
void rm_hand_over_files(void);
void rm_hand_over_text(void);

/* This is set if Linux has ever refused printed text. */
extern bool rm_print_has_failed;

/* The C library sets this if the labels allow no text to reach Linux. */
extern bool rm_print_is_barred;

#endif
