#include "kernel.h"

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    register uint64_t x0 __asm__("x0") = x[0];
    register uint64_t x1 __asm__("x1") = x[1];
    register uint64_t x2 __asm__("x2") = x[2];
    register uint64_t x3 __asm__("x3") = x[3];
    register uint64_t x4 __asm__("x4") = x[4];
    register uint64_t x5 __asm__("x5") = x[5];
    register uint64_t x8 __asm__("x8") = number;

    __asm__ volatile("svc #0"
                     : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3), "+r"(x4), "+r"(x5)
                     : "r"(x8)
                     : "memory");
    x[1] = x1;
    x[2] = x2;
    x[3] = x3;
    x[4] = x4;
    x[5] = x5;
    return (int64_t)x0;
}

void rm_trap(enum rm_failure failure, const void *caller)
{
    /* The number is part of the instruction, so this jumps into a row of them. */
    __asm__ volatile("adr x9, 1f; add x9, x9, %w0, uxtw #2; mov x30, %1; br x9\n"
                     "1: .irp failure, 0, 1, 2, 3, 4\n brk %2 + \\failure\n .endr"
                     :
                     : "r"(failure > RM_FAILURE_SIGNAL ? RM_FAILURE_ABORT : failure), "r"(caller),
                       "i"(RM_FAILURE_TRAP)
                     : "x9", "x30", "memory");
    __builtin_unreachable();
}

uint64_t rm_counter(void)
{
    uint64_t ticks;

    __asm__ volatile("isb; mrs %0, cntpct_el0" : "=r"(ticks));
    return ticks;
}

uint64_t rm_counter_hz(void)
{
    uint64_t hz;

    __asm__("mrs %0, cntfrq_el0" : "=r"(hz));
    return hz;
}
