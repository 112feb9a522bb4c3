/*
 * The power management that Linux sees. The cores belong to the secure OS and are always on, so
 * CPU_ON only lets Linux join one. Whatever would stop a core or the machine is refused.
 */
#include <arch_helpers.h>
#include <common/runtime_svc.h>
#include <drivers/arm/gicv2.h>
#include <lib/mmio.h>
#include <lib/psci/psci.h>
#include <lib/spinlock.h>
#include <plat/common/platform.h>
#include <platform_def.h>
#include <services/arm_arch_svc.h>

#include <ringmaster/abi/monitor.h>

#include "ringmaster_private.h"

enum linux_state {
    CORE_UNUSED, /* the secure OS has not started it, so Linux can't have it */
    LINUX_OFF,
    LINUX_PENDING,
    LINUX_ON,
};

struct linux_core {
    spinlock_t lock; /* held for a few instructions, with interrupts masked */
    enum linux_state state;
    u_register_t address, argument;
};

static struct linux_core linux_cores[PLATFORM_CORE_COUNT];

u_register_t __wrap_psci_smc_handler(uint32_t function, u_register_t x1, u_register_t x2,
                                     u_register_t x3, u_register_t x4, void *cookie, void *caller,
                                     u_register_t flags);

static enum linux_state state_of(const struct linux_core *core)
{
    return __atomic_load_n(&core->state, __ATOMIC_ACQUIRE);
}

static void set_state(struct linux_core *core, enum linux_state state)
{
    __atomic_store_n(&core->state, state, __ATOMIC_RELEASE);
}

void ringmaster_core_is_up(bool with_linux)
{
    set_state(&linux_cores[plat_my_core_pos()], with_linux ? LINUX_ON : LINUX_OFF);
}

bool ringmaster_take_linux_entry(entry_point_info_t *entry)
{
    struct linux_core *core = &linux_cores[plat_my_core_pos()];

    if (state_of(core) != LINUX_PENDING)
        return false;
    *entry = (entry_point_info_t){
        .pc = core->address,
        .spsr = bl31_plat_get_next_image_ep_info(NON_SECURE)->spsr,
        .args.arg0 = core->argument,
    };
    SET_PARAM_HEAD(entry, PARAM_EP, VERSION_1, NON_SECURE);
    set_state(core, LINUX_ON);
    return true;
}

static struct linux_core *find_core(u_register_t mpidr)
{
    int position = mpidr & ~MPIDR_AFFINITY_MASK ? -1 : plat_core_pos_by_mpidr(mpidr);

    if (position < 0 || state_of(&linux_cores[position]) == CORE_UNUSED)
        return NULL;
    return &linux_cores[position];
}

static void signal_core(u_register_t mpidr)
{
    dsbishst();
#ifdef RINGMASTER_GICV2
    /* TF-A's own call needs a table of target masks, which QEMU's port doesn't have. */
    mmio_write_32(
        RINGMASTER_GICV2 + GICD_SGIR,
        GICV2_SGIR_VALUE(SGIR_TGT_SPECIFIC, 1U << MPIDR_AFFLVL0_VAL(mpidr), 0U, RM_MONITOR_SGI));
#else
    plat_ic_raise_s_el1_sgi(RM_MONITOR_SGI, mpidr);
#endif
}

static int cpu_on(u_register_t mpidr, u_register_t address, u_register_t argument)
{
    struct linux_core *core = find_core(mpidr);

    if (!core)
        return PSCI_E_INVALID_PARAMS;
    /* Once Linux has the core it never reaches the lock, so it can't keep it contended. */
    if (state_of(core) != LINUX_OFF)
        return PSCI_E_ALREADY_ON;
    spin_lock(&core->lock);
    bool first = state_of(core) == LINUX_OFF;

    if (first) {
        core->address = address;
        core->argument = argument;
        set_state(core, LINUX_PENDING);
    }
    spin_unlock(&core->lock);
    if (!first)
        return PSCI_E_ALREADY_ON;
    signal_core(mpidr);
    return PSCI_E_SUCCESS;
}

static int affinity_info(u_register_t mpidr, u_register_t level)
{
    const struct linux_core *core = find_core(mpidr);

    if (!core || level != 0)
        return PSCI_E_INVALID_PARAMS;
    if (state_of(core) == LINUX_OFF)
        return AFF_STATE_OFF;
    return state_of(core) == LINUX_ON ? AFF_STATE_ON : AFF_STATE_ON_PENDING;
}

static bool is_served(uint32_t function)
{
    return function == PSCI_VERSION || function == PSCI_FEATURES || function == SMCCC_VERSION ||
           function == PSCI_CPU_ON_AARCH64 || function == PSCI_AFFINITY_INFO_AARCH64 ||
           function == PSCI_MIG_INFO_TYPE;
}

static int serve(uint32_t function, u_register_t x1, u_register_t x2, u_register_t x3)
{
    switch (function) {
    case PSCI_VERSION:
        return (int)psci_version();
    case PSCI_FEATURES:
        return is_served((uint32_t)x1) ? PSCI_E_SUCCESS : PSCI_E_NOT_SUPPORTED;
    case PSCI_MIG_INFO_TYPE:
        return PSCI_TOS_NOT_PRESENT_MP;
    case PSCI_CPU_ON_AARCH64:
        return cpu_on(x1, x2, x3);
    case PSCI_AFFINITY_INFO_AARCH64:
        return affinity_info(x1, x2);
    default:
        return PSCI_E_DENIED;
    }
}

u_register_t __wrap_psci_smc_handler(uint32_t function, u_register_t x1, u_register_t x2,
                                     u_register_t x3, u_register_t x4, void *cookie, void *caller,
                                     u_register_t flags)
{
    return (u_register_t)serve(function, x1, x2, x3);
}
