// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Tells the secure OS that Linux's scheduler and timers still work. */
#include <linux/jiffies.h>
#include <linux/kthread.h>
#include <linux/math64.h>
#include <linux/panic_notifier.h>
#include <linux/reboot.h>

#include <asm/arch_timer.h>

#include "module.h"

#define BEATS_PER_TIMEOUT 4

static struct task_struct *thread;
static struct sys_off_handler *power_off;
static bool has_panicked, is_off;

static int beat(void *unused)
{
    while (!kthread_should_stop()) {
        long timeout =
            READ_ONCE(is_off) ? 0 : rm_smc(RM_SMC_HEARTBEAT, !READ_ONCE(has_panicked), 0, 0, 0);
        u64 pause = mul_u64_u32_div(timeout / BEATS_PER_TIMEOUT, HZ, arch_timer_get_cntfrq());

        schedule_timeout_idle((long)max(pause, 1ULL));
    }
    return 0;
}

static int on_panic(struct notifier_block *block, unsigned long event, void *message)
{
    WRITE_ONCE(has_panicked, true);
    rm_smc(RM_SMC_HEARTBEAT, false, 0, 0, 0);
    return NOTIFY_DONE;
}

static struct notifier_block panics = {.notifier_call = on_panic};

/* If the firmware refuses to power off, Linux goes on running threads on its last core. */
static int on_power_off(struct sys_off_data *unused)
{
    WRITE_ONCE(is_off, true);
    return NOTIFY_DONE;
}

static void log_restart(void)
{
    long status = rm_smc(RM_SMC_LINUX_STATUS, 0, 0, 0, 0);
    bool was_silent = (u8)status >> RM_LINUX_CAUSE_SHIFT == RM_CAUSE_WATCHDOG;

    if (status >> RM_LINUX_RESTARTS_SHIFT)
        pr_err(KBUILD_MODNAME ": restart %ld of Linux, after %s\n",
               status >> RM_LINUX_RESTARTS_SHIFT,
               was_silent ? "a silence" : "a panic, a reboot or an enclave's request");
}

int rm_heartbeat_init(void)
{
    power_off =
        register_sys_off_handler(SYS_OFF_MODE_POWER_OFF, SYS_OFF_PRIO_HIGH, on_power_off, NULL);
    if (IS_ERR(power_off))
        return (int)PTR_ERR(power_off);
    thread = kthread_run(beat, NULL, "ringmaster-beat");
    if (IS_ERR(thread)) {
        unregister_sys_off_handler(power_off);
        return (int)PTR_ERR(thread);
    }
    /* A busy Linux has not failed. */
    sched_set_fifo(thread);
    atomic_notifier_chain_register(&panic_notifier_list, &panics);
    log_restart();
    return 0;
}

void rm_heartbeat_exit(void)
{
    atomic_notifier_chain_unregister(&panic_notifier_list, &panics);
    kthread_stop(thread);
    unregister_sys_off_handler(power_off);
}
