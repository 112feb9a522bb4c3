#include "arch/aarch64/cpu.h"

#include <ringmaster/abi/failures.h>

#include "kernel/console.h"
#include "portable/bounds.h"

#define CLASS_SYSCALL           0x15
#define CLASS_INSTRUCTION_ABORT 0x20
#define CLASS_DATA_ABORT        0x24
#define CLASS_BREAKPOINT        0x3c
#define SYNDROME_COMMENT        0xffff
#define SYNDROME_WRITE          (1U << 6)

static unsigned trap_class(void)
{
    return (READ_SYSREG(esr_el1) >> 26) & 0x3f;
}

bool cpu_trap_is_syscall(void)
{
    return trap_class() == CLASS_SYSCALL;
}

bool cpu_trap_is_bus_error(void)
{
    return (READ_SYSREG(esr_el1) & CLASS_AND_STATUS) == KERNEL_BUS_ERROR;
}

const char *cpu_trap_failure(void)
{
    static const char *const phrases[] = {
        [RM_FAILURE_ABORT] = "abort, called at",
        [RM_FAILURE_ASSERT] = "failed assert at",
        [RM_FAILURE_EXCEPTION] = "uncaught exception, thrown at",
        [RM_FAILURE_PANIC] = "panic at",
        [RM_FAILURE_SIGNAL] = "fatal signal, raised at",
    };
    const uint64_t count = sizeof phrases / sizeof *phrases;
    uint64_t failure = (READ_SYSREG(esr_el1) & SYNDROME_COMMENT) - RM_FAILURE_TRAP;

    return trap_class() == CLASS_BREAKPOINT && failure < count
               ? phrases[index_nospec(failure, count)]
               : NULL;
}

const char *cpu_trap_describe(uint64_t *value)
{
    uint64_t syndrome = READ_SYSREG(esr_el1);

    *value = READ_SYSREG(far_el1);
    if (trap_class() == CLASS_INSTRUCTION_ABORT)
        return "it cannot execute";
    if (trap_class() == CLASS_DATA_ABORT)
        return syndrome & SYNDROME_WRITE ? "it cannot write to" : "it cannot read";
    *value = syndrome;
    return "an instruction trapped with syndrome";
}

void cpu_publish_code(const uint8_t *start, uint64_t size)
{
    uint64_t line = 4UL << (READ_SYSREG(ctr_el0) >> 16 & 0xf);

    for (uint64_t offset = 0; offset < size; offset += line)
        __asm__ volatile("dc cvau, %0" : : "r"(start + offset) : "memory");
    cpu_publish_code_and_tables();
}

void cpu_unexpected_trap(void)
{
    panic("kernel trap: syndrome 0x%lx, address 0x%lx, pc 0x%lx", READ_SYSREG(esr_el1),
          READ_SYSREG(far_el1), READ_SYSREG(elr_el1));
}
