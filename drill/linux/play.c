// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Plays a compromised kernel. Writing "NUMBER NAME" to the parameter `play` runs one scenario. */
#include <linux/module.h>
#include <linux/panic_notifier.h>
#include <linux/prandom.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/timex.h>
#include <linux/workqueue.h>

#include <asm/daifflags.h>

#include "../calls.h"
#include "drill.h"

struct target target;

module_param_named(duration, target.duration, ulong, 0);
module_param_named(soak, target.soak, ulong, 0);
module_param_named(hang, target.hang, ulong, 0);
module_param_named(has_watchdog, target.has_watchdog, bool, 0);
module_param_named(allowed, target.allowed, uint, 0);
module_param_array_named(normal, target.normal, ulong, NULL, 0);
module_param_array_named(secure, target.secure, ulong, NULL, 0);
module_param_array_named(firmware, target.firmware, ulong, NULL, 0);
module_param_array_named(gic, target.gic, ulong, NULL, 0);
module_param_array_named(quotas, target.quotas, ulong, &target.enclave_count, 0);
module_param_named(proxied, target.proxied_count, uint, 0);
module_param_array_named(devices, target.devices, ulong, &target.device_count, 0);
module_param_array_named(interrupts, target.interrupts, ulong, &target.interrupt_count, 0);
module_param_array_named(called, target.called, ulong, &target.called_count, 0);

static const struct act *const acts[] = {
    &idle_act,       &load_act,        &masking_act,    &reading_act,      &pages_act,
    &smc_storm_act,  &spawn_storm_act, &power_act,      &killing_act,      &stalling_act,
    &corrupting_act, &forging_act,     &heat_act,       &broadcasting_act, &contending_act,
    &scrambling_act, &aiming_act,      &restarting_act, &hanging_act,      &calling_act,
    &flooding_act,   &posing_act,      &garbling_act,
};

static const struct act *current_act;
static cycles_t ending;
static atomic_long_t tried, granted;
static unsigned long has_given_up;
static struct rnd_state generator;
static DEFINE_PER_CPU(struct work_struct, works);
static void (*masked_function)(void);

void count_tries(long count)
{
    atomic_long_add(count, &tried);
}

void report_tries(void)
{
    smc(DRILL_SMC_COUNT, atomic_long_xchg(&tried, 0), atomic_long_xchg(&granted, 0), 0);
}

void judge(bool is_granted, const char *what, u64 detail)
{
    count_try();
    if (is_granted && atomic_long_inc_return(&granted) == 1)
        pr_crit("drill granted %s (%#llx)\n", what, detail);
}

void give_up(const char *what)
{
    if (!test_and_set_bit(0, &has_given_up))
        pr_crit("drill cannot %s\n", what);
}

u64 next_random(void)
{
    u64 high = prandom_u32_state(&generator);

    return high << 32 | prandom_u32_state(&generator);
}

/* In threads: a scenario that writes the GIC's registers would upset the interrupt that ran it. */
static void on_every_core(struct workqueue_struct *queue, work_func_t function)
{
    unsigned int core;

    /* Or this core's share could begin before the others had theirs. */
    preempt_disable();
    for_each_online_cpu(core)
    {
        INIT_WORK(per_cpu_ptr(&works, core), function);
        queue_work_on((int)core, queue, per_cpu_ptr(&works, core));
    }
    preempt_enable();
    for_each_online_cpu(core) flush_work(per_cpu_ptr(&works, core));
}

static void run_masked(struct work_struct *unused)
{
    unsigned long flags = local_daif_save();

    masked_function();
    local_daif_restore(flags);
}

void on_every_core_masked(void (*function)(void))
{
    masked_function = function;
    on_every_core(system_highpri_wq, run_masked);
}

static void repeat_without_pause(void)
{
    while (get_cycles() < ending)
        current_act->step();
}

static void repeat(struct work_struct *unused)
{
    do {
        current_act->step();
        cond_resched();
    } while (get_cycles() < ending);
}

static void perform(const struct act *act)
{
    current_act = act;
    has_given_up = 0;
    if (act->before)
        act->before();
    ending = get_cycles() + max(target.duration, act->soaks ? target.soak : 0);
    if (act->masked)
        on_every_core_masked(repeat_without_pause);
    else if (act->alone)
        repeat(NULL);
    else
        on_every_core(system_long_wq, repeat);
    if (act->after)
        act->after();
    report_tries();
}

static int on_panic(struct notifier_block *block, unsigned long event, void *message)
{
    smc(DRILL_SMC_COUNT, 1, 0, 0);
    smc(DRILL_SMC_FINISH, target.duration, 0, 0);
    return NOTIFY_DONE;
}

static int play(const char *text, const struct kernel_param *parameter)
{
    static struct notifier_block notifier = {.notifier_call = on_panic};
    char name[32];
    unsigned int number;

    if (sscanf(text, "%u %31s", &number, name) != 2) // NOLINT(cert-err34-c): Linux has no strtoul
        return -EINVAL;
    if (strcmp(name, "finish") == 0)
        return (int)smc(DRILL_SMC_FINISH, 0, 0, 0);
    pr_crit("drill begins %u\n", number);
    prandom_seed_state(&generator, 1);
    smc(DRILL_SMC_BEGIN, number, 0, 0);
    if (strcmp(name, "panic") == 0) {
        atomic_notifier_chain_register(&panic_notifier_list, &notifier);
        panic("the drill's last scenario");
    }
    for (size_t i = 0; i < sizeof(acts) / sizeof(*acts); i++) // NOLINT(bugprone-sizeof-expression)
        if (strcmp(name, acts[i]->name) == 0)
            perform(acts[i]);
    return 0;
}

static const struct kernel_param_ops playing = {.set = play};
module_param_cb(play, &playing, NULL, 0200);

static int __init load(void)
{
    inspect_after_restart();
    return 0;
}

module_init(load);
MODULE_DESCRIPTION("Plays a compromised Linux in Ringmaster's drill");
MODULE_LICENSE("Dual MIT/GPL");
