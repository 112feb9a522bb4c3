#include "fault_flush.h"

#include <ringmaster.h>

#include "exclusion.h"
#include "kernel.h"
#include "ring.h"

static unsigned count;

void rm_hand_over_write(int fd, uint64_t address, uint32_t size, uint64_t offset, uint64_t ticket)
{
    if (size && count < RM_MOST_LAST_WRITES)
        rm_ring_notes(rm_ring.pages)->last_writes[count++] = (struct rm_last_write){
            address & ((1UL << 48) - 1), (uint16_t)fd, offset, size, RM_SHORT_TICKET(ticket)};
}

__attribute__((weak)) void rm_hand_over_files(void)
{
}

static _Noreturn void flush_after_fault(enum rm_after_fault next)
{
    bool may_wait = next == RM_AFTER_WAITING;
    uint64_t unused[RM_SYSCALL_REGISTERS] = {0};

    rm_seize_library();
    /* The fault may have interrupted the mapping of the rings. */
    atomic_flag_clear(&rm_ring.is_mapping);
    rm_hand_over_files();
    if (rm_print_flush() && !may_wait)
        rm_hand_over_text();
    if (count) {
        atomic_thread_fence(memory_order_release);
        rm_ring_notes(rm_ring.pages)->last_write_count = count;
        rm_ring_doorbell();
    }
    while (may_wait && rm_print_flush())
        rm_syscall(RM_SYS_YIELD, unused);
    rm_syscall(RM_SYS_SPOOL, unused);
    rm_syscall(RM_SYS_EXIT, unused);
    __builtin_unreachable();
}

void rm_arm_fault_flush(void)
{
    static bool is_armed;

    if (!is_armed)
        rm_syscall(RM_SYS_FAULT_HANDLER,
                   (uint64_t[RM_SYSCALL_REGISTERS]){(uintptr_t)flush_after_fault,
                                                    (uintptr_t)&rm_print_queue});
    is_armed = true;
}
