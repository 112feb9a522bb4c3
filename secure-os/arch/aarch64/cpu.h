/* The processor: registers, traps and the secure timer. */
#pragma once

#define TRAP_SYNCHRONOUS 0
#define TRAP_INTERRUPT   1

/* In a syndrome: an external abort of an access at EL1. */
#define CLASS_AND_STATUS 0xfc00003f
#define KERNEL_BUS_ERROR 0x94000010

/* Each core's kernel stack has 1 << STACK_SHIFT bytes. */
#define STACK_SHIFT 12

#define MPIDR_AFFINITY 0xffffff

#define CONTEXT_SP     248
#define CONTEXT_PSTATE 264

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define READ_SYSREG(name)                                                                          \
    __extension__({                                                                                \
        uint64_t value_;                                                                           \
        __asm__ volatile("mrs %0, " #name : "=r"(value_));                                         \
        value_;                                                                                    \
    })
#define WRITE_SYSREG(name, value)                                                                  \
    __asm__ volatile("msr " #name ", %0" : : "r"((uint64_t)(value)) : "memory")
#define BARRIER(instructions) __asm__ volatile("" instructions "" : : : "memory")

/* EL0 with one interrupt line open, and all else masked. */
#define PSTATE_USER_IRQ 0x340
#define PSTATE_USER_FIQ 0x380
/* Makes either of those EL1, still on the context's own stack. */
#define PSTATE_PRIVILEGED 0x4

#define FRAME_POINTER    29
#define LINK_REGISTER    30
#define INSTRUCTION_SIZE 4

struct user_context {
    uint64_t x[31];
    uint64_t sp, pc;
    uint64_t pstate, thread_pointer;
};

_Static_assert(offsetof(struct user_context, sp) == CONTEXT_SP, "traps.S relies on it");
_Static_assert(offsetof(struct user_context, pstate) == CONTEXT_PSTATE, "traps.S relies on it");

struct fp_state {
    _Alignas(16) uint8_t vectors[32][16];
    uint64_t control, status;
};

void fp_save(struct fp_state *state);
void fp_load(const struct fp_state *state);

/* Runs the context until the next exception, and returns its TRAP_ kind. */
int cpu_run_user(struct user_context *context);

bool cpu_trap_is_syscall(void);
bool cpu_trap_is_bus_error(void);

_Noreturn void cpu_unexpected_trap(void);

/* Words the last synchronous trap, as a phrase that `value` completes. */
const char *cpu_trap_describe(uint64_t *value);
/* The same for a program that has given up, whose value is an address in it. Otherwise NULL. */
const char *cpu_trap_failure(void);

/* The physical counter: Linux can move the virtual one. */
static inline uint64_t cpu_counter(void)
{
    BARRIER("isb");
    return READ_SYSREG(cntpct_el0);
}

static inline void cpu_timer_set(uint64_t expiry)
{
    WRITE_SYSREG(cntps_cval_el1, expiry);
    WRITE_SYSREG(cntps_ctl_el1, 1);
}

static inline void cpu_timer_stop(void)
{
    WRITE_SYSREG(cntps_ctl_el1, 0);
    BARRIER("isb");
}

/*
 * Completes this core's accesses, and returns a count of those that the bus has refused. traps.S
 * counts the prompt errors, and the dispatcher the SErrors, among which may be a late one of
 * Linux's.
 */
static inline uint64_t cpu_bus_errors(void)
{
    BARRIER("dsb sy; isb");
    return READ_SYSREG(tpidr_el1);
}

static inline void cpu_relax(void)
{
    BARRIER("yield");
}

static inline void cpu_wait_for_interrupt(void)
{
    BARRIER("dsb sy; wfi");
}

static inline uint64_t cpu_timer_expiry(void)
{
    return READ_SYSREG(cntps_cval_el1);
}

/* These two are for a privileged context. The second returns from cpu_run_user. */
static inline void cpu_mask_interrupts(void)
{
    BARRIER("msr daifset, #3");
}

static inline void cpu_leave_context(void)
{
    BARRIER("svc #0");
}

/* Lets any core execute what the kernel has written there. */
void cpu_publish_code(const uint8_t *start, uint64_t size);

/* From this core's TLB alone, so that it waits for no other. An enclave never changes core. */
static inline void cpu_forget_translations(uint16_t id)
{
    __asm__ volatile("dsb ishst; isb; tlbi aside1, %0; dsb nsh; isb"
                     :
                     : "r"((uint64_t)id << 48)
                     : "memory");
}

static inline void cpu_publish_code_and_tables(void)
{
    BARRIER("dsb ish; ic ialluis; dsb ish; isb");
}

#endif
