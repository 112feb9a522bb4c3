/* Switches a core between Linux and the secure OS. It makes no decision: the kernel does. */
#include <arch_helpers.h>
#include <bl31/interrupt_mgmt.h>
#include <common/debug.h>
#include <common/runtime_svc.h>
#include <drivers/console.h>
#include <lib/el3_runtime/context_mgmt.h>
#include <lib/psci/psci.h>
#include <plat/common/platform.h>
#include <platform_def.h>

#include <ringmaster/abi/monitor.h>
#include <ringmaster/abi/smc.h>

#include "ringmaster_private.h"

#if LOG_LEVEL > LOG_LEVEL_NOTICE
#error "At this LOG_LEVEL, Linux can make TF-A wait on a UART with interrupts masked"
#endif

struct core_state {
    cpu_context_t secure_context;
    uint64_t linux_counter_access;
    bool linux_runs;
    bool linux_awaits_reply;
};

static struct core_state cores[PLATFORM_CORE_COUNT];
static uint64_t ram_count = RM_MAX_RAM_RANGES;
/* U-Boot is a part of the firmware. It has the whole machine, until it hands that over. */
static bool u_boot_runs = RINGMASTER_BEHIND_U_BOOT != 0;

__typeof__(bl31_plat_arch_setup) __wrap_bl31_plat_arch_setup, __real_bl31_plat_arch_setup;
__typeof__(cm_prepare_el3_exit_ns) __wrap_cm_prepare_el3_exit_ns, __real_cm_prepare_el3_exit_ns;

static struct core_state *this_core(void)
{
    return &cores[plat_my_core_pos()];
}

static void *switch_world(uint32_t from, uint32_t to)
{
    uint64_t *kept = &this_core()->linux_counter_access;

    /* TF-A doesn't switch this, so Linux could open the performance counters to enclaves. */
    if (to == SECURE)
        __asm__ volatile("mrs %0, pmuserenr_el0" : "=r"(*kept));
    WRITE_REGISTER(pmuserenr_el0, to == SECURE ? 0 : *kept);
    cm_el1_sysregs_context_save(from);
    cm_el1_sysregs_context_restore(to);
    cm_set_next_eret_context(to);
    return cm_get_context(to);
}

static void read_images(void *tree)
{
    if (tree)
        ringmaster_keep_seed(tree);
    if (RINGMASTER_STAGE2)
        ram_count = ringmaster_stage2_set_up(tree);
}

/* The real one turns the MMU on, in most ports with no mapping of Linux's RAM. */
void __wrap_bl31_plat_arch_setup(void)
{
    entry_point_info_t *linux_entry = bl31_plat_get_next_image_ep_info(NON_SECURE);

    linux_entry->spsr = SPSR_64(MODE_EL1, MODE_SP_ELX, DISABLE_ALL_EXCEPTIONS);
    if (!u_boot_runs)
        read_images((void *)linux_entry->args.arg0);
    __real_bl31_plat_arch_setup();
}

static void prepare_for_linux(void)
{
    __real_cm_prepare_el3_exit_ns();
    ringmaster_restrict_linux();
}

static void *enter_secure_os(bool with_linux)
{
    struct core_state *core = this_core();
    entry_point_info_t entry = {
        .pc = bl31_plat_get_next_image_ep_info(SECURE)->pc,
        .spsr = SPSR_64(MODE_EL1, MODE_SP_ELX, DISABLE_ALL_EXCEPTIONS),
    };

    SET_PARAM_HEAD(&entry, PARAM_EP, VERSION_1, SECURE | EP_ST_ENABLE);
    ringmaster_set_up_core();
    prepare_for_linux();
    core->linux_runs = with_linux;
    ringmaster_core_is_up(core->linux_runs);
    cm_set_context(&core->secure_context, SECURE);
    cm_init_my_context(&entry);
    /* Otherwise a pending SError would make TF-A send the kernel's calls back, and then panic. */
    cm_write_scr_el3_bit(SECURE, (uint32_t)__builtin_ctz(SCR_EA_BIT), 1);
    return switch_world(NON_SECURE, SECURE);
}

/* TF-A calls this as each core finishes booting. The core enters the secure OS instead. */
void __wrap_cm_prepare_el3_exit_ns(void)
{
    if (u_boot_runs)
        __real_cm_prepare_el3_exit_ns();
    else
        enter_secure_os((read_mpidr() & MPIDR_AFFINITY_MASK) == RINGMASTER_BOOT_MPIDR);
}

/* No enclave starts before this, so there is no way to boot them beside an unconfined Linux. */
static uintptr_t take_over_from_u_boot(u_register_t tree, u_register_t kernel)
{
    entry_point_info_t *linux_entry = bl31_plat_get_next_image_ep_info(NON_SECURE);

    u_boot_runs = false;
    bl31_plat_get_next_image_ep_info(SECURE)->pc = RINGMASTER_BEHIND_U_BOOT;
    linux_entry->pc = kernel;
    linux_entry->args = (aapcs64_params_t){.arg0 = tree};
    /* The port's console is otherwise silent once TF-A has booted. */
    console_switch_state(CONSOLE_FLAG_BOOT);
    read_images((void *)tree);
    console_switch_state(CONSOLE_FLAG_RUNTIME);
    /* The i.MX's own calls can stop the RAM, switch power, and restart Linux without stage 2. */
    rt_svc_descs_indices[get_unique_oen(OEN_SIP_START, SMC_TYPE_FAST)] = UINT8_MAX;
    rt_svc_descs_indices[get_unique_oen(OEN_SIP_START, SMC_TYPE_YIELD)] = UINT8_MAX;
    cm_init_my_context(linux_entry);
    SMC_RET0(enter_secure_os(tree != 0));
}

static uintptr_t start_linux(void *secure_context)
{
    entry_point_info_t entry;

    if (!ringmaster_take_linux_entry(&entry))
        SMC_RET1(secure_context, RM_LINUX_ABSENT);
    this_core()->linux_runs = true;
    cm_el1_sysregs_context_save(SECURE);
    cm_init_my_context(&entry);
    prepare_for_linux();
    SMC_RET0(cm_get_context(NON_SECURE));
}

static uintptr_t run_linux(void *secure_context, u_register_t reply)
{
    struct core_state *core = this_core();

    if (!core->linux_runs)
        return start_linux(secure_context);
    void *linux_context = switch_world(SECURE, NON_SECURE);

    if (!core->linux_awaits_reply)
        SMC_RET0(linux_context);
    core->linux_awaits_reply = false;
    SMC_RET1(linux_context, reply);
}

void ringmaster_linux_leaves(enum rm_linux_event event)
{
    cpu_context_t *secure_context = switch_world(NON_SECURE, SECURE);

    this_core()->linux_runs = false;
    write_ctx_reg(get_gpregs_ctx(secure_context), CTX_GPREG_X0, event);
}

static uintptr_t handle_call(uint32_t function, u_register_t x1, u_register_t x2, u_register_t x3,
                             u_register_t x4, void *cookie, void *caller, u_register_t flags)
{
    if (RINGMASTER_BEHIND_U_BOOT && u_boot_runs) {
        if (function == RM_MONITOR_HAND_OVER)
            return take_over_from_u_boot(x1, x2);
        SMC_RET1(caller, SMC_UNK);
    }
    if (function == RM_SMC_BUS_ERRORS)
        SMC_RET1(caller, ringmaster_dropped_errors());
    if (is_caller_non_secure(flags)) {
        void *secure_context = switch_world(NON_SECURE, SECURE);

        this_core()->linux_awaits_reply = true;
        SMC_RET6(secure_context, RM_LINUX_CALLED, function, x1, x2, x3, x4);
    }
    if (function == RM_MONITOR_RUN_LINUX)
        return run_linux(caller, x1);
    /* PSCI insists on an entry point for Linux. This one is never used. */
    if (function == RM_MONITOR_START_CORE)
        SMC_RET1(caller, psci_cpu_on(x1, bl31_plat_get_next_image_ep_info(NON_SECURE)->pc, 0));
    if (function == RM_MONITOR_TAKE_SEED)
        return ringmaster_hand_over_seed(caller);
    if (function == RM_MONITOR_STOP)
        ringmaster_stop_machine(x1);
    if (function == RM_MONITOR_RESTART_LINUX) {
        for (unsigned int i = 0; i < PLATFORM_CORE_COUNT; i++)
            cores[i].linux_runs = cores[i].linux_awaits_reply = false;
        ringmaster_reset_linux_cores();
    }
    if (function == RM_MONITOR_ALLOW) {
        ringmaster_allow((unsigned int)x1, x2, x3);
        SMC_RET1(caller, ram_count);
    }
    SMC_RET1(caller, SMC_UNK);
}

static uint64_t handle_interrupt(uint32_t id, uint32_t flags, void *interrupted, void *cookie)
{
    void *secure_context = switch_world(NON_SECURE, SECURE);

    SMC_RET1(secure_context, RM_LINUX_INTERRUPTED);
}

static int32_t set_up(void)
{
    uint32_t routing = 0;

    if ((read_mpidr() & MPIDR_AFFINITY_MASK) != RINGMASTER_BOOT_MPIDR) {
        ERROR("Core 0x%llx boots, so the board file's `mpidrs` must start with it\n",
              read_mpidr() & MPIDR_AFFINITY_MASK);
        panic();
    }
    /* While Linux runs, secure interrupts trap to EL3, whatever it has masked. */
    set_interrupt_rm_flag(routing, NON_SECURE);
    if (!bl31_plat_get_next_image_ep_info(SECURE) ||
        register_interrupt_type_handler(INTR_TYPE_S_EL1, handle_interrupt, routing) != 0) {
        ERROR("The Ringmaster secure OS is missing, or cannot have its interrupts\n");
        panic();
    }
    return 0;
}

DECLARE_RT_SVC(ringmaster, OEN_TOS_START, OEN_TOS_END, SMC_TYPE_FAST, set_up, handle_call);
