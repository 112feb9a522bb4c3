/* All that either world can raise at EL3, besides calls. None of it may end in TF-A's panic. */
#include <arch_helpers.h>
#include <bl31/ea_handle.h>
#include <bl31/sync_handle.h>
#include <plat/common/platform.h>
#include <platform_def.h>

#include "ringmaster_injection.h"
#include "ringmaster_private.h"

/* As a trap's syndrome has them: op0 is 2, op1 is 0, CRn is 1 and op2 is 4. */
#define POWER_DOWN_REGISTER(crm) (2U << 20 | 4U << 17 | 1U << 10 | (crm) << 1)
#define OS_LOCK_ACCESS           POWER_DOWN_REGISTER(0U)
#define OS_LOCK_STATUS           POWER_DOWN_REGISTER(1U)
#define OS_DOUBLE_LOCK           POWER_DOWN_REGISTER(3U)
#define DEBUG_POWER_CONTROL      POWER_DOWN_REGISTER(4U)

#define ZERO_REGISTER 31U

static uint32_t dropped_errors[PLATFORM_CORE_COUNT];

__typeof__(plat_ea_handler) __wrap_plat_ea_handler;
__typeof__(handle_sysreg_trap) __wrap_handle_sysreg_trap, __real_handle_sysreg_trap;

void ringmaster_hand_back(cpu_context_t *context, uint64_t syndrome)
{
    el3_state_t *state = get_el3state_ctx(context);
    uint64_t pc = read_ctx_reg(state, CTX_ELR_EL3), pstate = read_ctx_reg(state, CTX_SPSR_EL3);

    /* Something has trapped to an EL2 that has no code. */
    if (is_at_el2(pstate)) {
        pc = read_elr_el2();
        pstate = read_spsr_el2();
        syndrome = 0;
    }
    struct injection injection = injection_for(pstate, syndrome);

    write_elr_el1(pc);
    write_spsr_el1(pstate);
    write_esr_el1(injection.syndrome);
    if (injection.has_address)
        write_far_el1(read_far_el3());
    write_ctx_reg(state, CTX_ELR_EL3, read_vbar_el1() + injection.vector);
    write_ctx_reg(state, CTX_SPSR_EL3, INJECTED_PSTATE);
}

/* Only SErrors come here. The secure OS finds the count of its own in TPIDR_EL1. */
void __wrap_plat_ea_handler(unsigned int reason, uint64_t syndrome, void *cookie, void *context,
                            uint64_t world)
{
    if (world == NON_SECURE)
        dropped_errors[plat_my_core_pos()]++;
    else
        write_tpidr_el1(read_tpidr_el1() + 1);
}

uint64_t ringmaster_dropped_errors(void)
{
    uint64_t count = 0;

    for (unsigned int core = 0; core < PLATFORM_CORE_COUNT; core++)
        count += dropped_errors[core];
    return count;
}

/* The real one, so that the drill sees it if the lock was never opened. */
DEFINE_SYSREG_READ_FUNC(oslsr_el1)

/* Under the OS Lock, Linux could set an external debugger's controls, and halt the core. */
int __wrap_handle_sysreg_trap(uint64_t syndrome, cpu_context_t *linux_context)
{
    uint64_t name = syndrome & ISS_SYSREG_OPCODE_MASK;
    unsigned int target = get_sysreg_iss_rt(syndrome);

    if (name != OS_LOCK_ACCESS && name != OS_LOCK_STATUS && name != OS_DOUBLE_LOCK &&
        name != DEBUG_POWER_CONTROL)
        return __real_handle_sysreg_trap(syndrome, linux_context);
    if (!is_sysreg_iss_write(syndrome) && target != ZERO_REGISTER)
        write_ctx_reg(get_gpregs_ctx(linux_context), (CTX_GPREG_X0 + target * sizeof(uint64_t)),
                      name == OS_LOCK_STATUS ? read_oslsr_el1() : 0);
    return TRAP_RET_CONTINUE;
}
