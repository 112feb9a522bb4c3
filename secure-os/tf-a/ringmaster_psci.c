/*
 * The power management that Linux sees. The cores belong to the secure OS and are always on, so
 * Linux only joins and leaves them. Anything but joining needs the description's leave.
 */
#include <arch_helpers.h>
#include <bl31/interrupt_mgmt.h>
#include <common/runtime_svc.h>
#include <lib/psci/psci.h>
#include <plat/common/platform.h>
#include <platform_def.h>
#include <services/arm_arch_svc.h>

#include "ringmaster_private.h"

enum linux_state {
    CORE_UNUSED, /* the secure OS has not started it, so Linux can't have it */
    LINUX_OFF,
    LINUX_CLAIMED, /* by a call that is about to say where Linux enters */
    LINUX_PENDING,
    LINUX_ASLEEP, /* pending, from the moment that it has an interrupt */
    LINUX_ON,
};

struct linux_core {
    enum linux_state state;
    u_register_t address, argument;
};

static struct linux_core linux_cores[PLATFORM_CORE_COUNT];
static unsigned int allowed;
static uint64_t linux_ram_base, linux_ram_size;

__typeof__(psci_smc_handler) __wrap_psci_smc_handler, __real_psci_smc_handler;

void ringmaster_allow(unsigned int powers, uint64_t ram_base, uint64_t ram_size)
{
    allowed = powers;
    linux_ram_base = ram_base;
    linux_ram_size = ram_size;
}

static bool can_enter_at(u_register_t address)
{
    return address - linux_ram_base < linux_ram_size;
}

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

    if (state_of(core) == LINUX_ASLEEP && plat_ic_get_pending_interrupt_type() == INTR_TYPE_NS)
        set_state(core, LINUX_PENDING);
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

/* The core is not interrupted. It finds this when it next has time for Linux. */
static int cpu_on(u_register_t mpidr, u_register_t address, u_register_t argument)
{
    struct linux_core *core = find_core(mpidr);
    enum linux_state state = LINUX_OFF;

    if (!core)
        return PSCI_E_INVALID_PARAMS;
    if (!can_enter_at(address))
        return PSCI_E_INVALID_ADDRESS;
    if (!__atomic_compare_exchange_n(&core->state, &state, LINUX_CLAIMED, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return state < LINUX_ASLEEP ? PSCI_E_ON_PENDING : PSCI_E_ALREADY_ON;
    core->address = address;
    core->argument = argument;
    set_state(core, LINUX_PENDING);
    return PSCI_E_SUCCESS;
}

static int leave(enum linux_state state, u_register_t address, u_register_t argument)
{
    struct linux_core *core = &linux_cores[plat_my_core_pos()];

    core->address = address;
    core->argument = argument;
    ringmaster_linux_leaves(RM_LINUX_ABSENT);
    set_state(core, state);
    return PSCI_E_SUCCESS;
}

void ringmaster_reset_linux_cores(void)
{
    const entry_point_info_t *entry = bl31_plat_get_next_image_ep_info(NON_SECURE);

    for (struct linux_core *core = linux_cores; core < linux_cores + PLATFORM_CORE_COUNT; core++)
        set_state(core, state_of(core) == CORE_UNUSED ? CORE_UNUSED : LINUX_OFF);
    linux_cores[plat_my_core_pos()] =
        (struct linux_core){LINUX_PENDING, entry->pc, entry->args.arg0};
}

void ringmaster_stop_machine(u_register_t power)
{
    __real_psci_smc_handler(power == RM_POWER_OFF ? PSCI_SYSTEM_OFF : PSCI_SYSTEM_RESET, 0, 0, 0, 0,
                            NULL, NULL, SMC_FROM_NON_SECURE);
}

static int affinity_info(u_register_t mpidr, u_register_t level)
{
    const struct linux_core *core = find_core(mpidr);

    if (!core || level != 0)
        return PSCI_E_INVALID_PARAMS;
    if (state_of(core) == LINUX_OFF)
        return AFF_STATE_OFF;
    return state_of(core) >= LINUX_ASLEEP ? AFF_STATE_ON : AFF_STATE_ON_PENDING;
}

/* PSCI demands all but the last, so those exist even where they are denied. */
static bool is_supported(uint32_t function)
{
    switch (function) {
    case PSCI_VERSION:
    case PSCI_FEATURES:
    case SMCCC_VERSION:
    case PSCI_CPU_ON_AARCH64:
    case PSCI_AFFINITY_INFO_AARCH64:
    case PSCI_MIG_INFO_TYPE:
    case PSCI_SYSTEM_OFF:
    case PSCI_SYSTEM_RESET:
    case PSCI_CPU_SUSPEND_AARCH64:
    case PSCI_CPU_OFF:
        return true;
    case PSCI_SYSTEM_SUSPEND_AARCH64:
        return allowed & RM_POWER_SUSPEND;
    default:
        return false;
    }
}

static unsigned int power_needed(uint32_t function)
{
    if (function == PSCI_SYSTEM_OFF || function == PSCI_SYSTEM_RESET)
        return function == PSCI_SYSTEM_OFF ? RM_POWER_OFF : RM_POWER_RESET;
    if (function == PSCI_CPU_SUSPEND_AARCH64)
        return RM_POWER_SUSPEND;
    return function == PSCI_CPU_OFF ? RM_POWER_UNPLUG : 0;
}

u_register_t __wrap_psci_smc_handler(uint32_t function, u_register_t x1, u_register_t x2,
                                     u_register_t x3, u_register_t x4, void *cookie, void *caller,
                                     u_register_t flags)
{
    if (!is_supported(function))
        return (u_register_t)PSCI_E_NOT_SUPPORTED;
    if (function == PSCI_SYSTEM_RESET && allowed & RM_POWER_RESTART_LINUX) {
        ringmaster_linux_leaves(RM_LINUX_ASKS_FOR_RESTART);
        return PSCI_E_SUCCESS;
    }
    if (power_needed(function) & ~allowed)
        return (u_register_t)PSCI_E_DENIED;
    switch (function) {
    case PSCI_FEATURES:
        return (u_register_t)(is_supported((uint32_t)x1) ? PSCI_E_SUCCESS : PSCI_E_NOT_SUPPORTED);
    case PSCI_MIG_INFO_TYPE:
        return PSCI_TOS_NOT_PRESENT_MP;
    case PSCI_CPU_ON_AARCH64:
        return (u_register_t)cpu_on(x1, x2, x3);
    case PSCI_AFFINITY_INFO_AARCH64:
        return (u_register_t)affinity_info(x1, x2);
    case PSCI_CPU_OFF:
        return (u_register_t)leave(LINUX_OFF, 0, 0);
    case PSCI_SYSTEM_SUSPEND_AARCH64:
        return (u_register_t)(can_enter_at(x1) ? leave(LINUX_ASLEEP, x1, x2)
                                               : PSCI_E_INVALID_ADDRESS);
    case PSCI_CPU_SUSPEND_AARCH64:
        /* PSCI lets firmware choose a shallower state. The secure timer ends this one too. */
        dsb();
        wfi();
        return PSCI_E_SUCCESS;
    default:
        return __real_psci_smc_handler(function, x1, x2, x3, x4, cookie, caller, flags);
    }
}
