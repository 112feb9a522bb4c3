/* Every core arrives here from the dispatcher, at S-EL1 with the MMU off. Core 0 comes first. */

#include "arch/aarch64/cpu.h"

/* Attribute 0: normal write-back memory. Attribute 1: device memory. Attribute 2: uncached. */
#define MAIR 0x4404ff
/* 39-bit addresses in TTBR0, cacheable shared walks, 4 KiB pages, no TTBR1, 40-bit physical. */
#define TCR (25 | 1 << 8 | 1 << 10 | 3 << 12 | 1 << 23 | 2 << 30 | 2 << 32)
/* RES1, then: MMU, caches, stack alignment, WFI and WFE at EL0, and writable implies no execute. */
#define SCTLR (0x30d00800 | 1 | 1 << 2 | 1 << 12 | 3 << 3 | 1 << 16 | 1 << 18 | 1 << 19)
#define CPACR_FP (3 << 20)
#define CNTKCTL_PHYSICAL_COUNTER_AT_EL0 1
/* The debug channel is not switched, so an enclave could leave a word in it for Linux. */
#define MDSCR_NO_CHANNEL_AT_EL0 (1 << 12)

    .section .text.entry, "ax"
    .global kernel_entry
kernel_entry:
    /* The dispatcher starts no core that isn't in this list. */
    mrs     x0, mpidr_el1
    and     x0, x0, #MPIDR_AFFINITY
    ldr     x1, =core_mpidrs
    mov     x19, #-1
4:  add     x19, x19, #1
    ldr     x2, [x1, x19, lsl #3]
    cmp     x2, x0
    b.ne    4b
    ldr     x0, =kernel_stacks
    add     x1, x19, #1
    add     x0, x0, x1, lsl #STACK_SHIFT
    mov     sp, x0
    ldr     x0, =trap_vectors
    msr     vbar_el1, x0
    cbnz    x19, 3f

    /* The tables are written with the caches off, so no stale line may hide them later. */
    ldr     x0, =kernel_data
    ldr     x1, =page_pool_end
1:  dc      civac, x0
    add     x0, x0, #64
    cmp     x0, x1
    b.lo    1b
    dsb     sy

    ldr     x0, =kernel_bss
    ldr     x1, =page_pool
2:  stp     xzr, xzr, [x0], #16
    cmp     x0, x1
    b.lo    2b
    bl      boot_map_kernel

    /* The other cores touch no writable memory until their caches are coherent with core 0's. */
3:  ldr     x0, =MAIR
    msr     mair_el1, x0
    ldr     x0, =TCR
    msr     tcr_el1, x0
    ldr     x0, =kernel_space
    ldr     x0, [x0]
    msr     ttbr0_el1, x0
    mov     x0, #CPACR_FP
    msr     cpacr_el1, x0
    mov     x0, #CNTKCTL_PHYSICAL_COUNTER_AT_EL0
    msr     cntkctl_el1, x0
    mov     x0, #MDSCR_NO_CHANNEL_AT_EL0
    msr     mdscr_el1, x0
    tlbi    vmalle1
    dsb     sy
    isb
    ldr     x0, =SCTLR
    msr     sctlr_el1, x0
    isb
    mov     x0, x19
    b       boot_core

    .global kernel_stack_size
    .set    kernel_stack_size, 1 << STACK_SHIFT
