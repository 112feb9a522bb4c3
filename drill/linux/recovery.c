// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Linux fails five times, in each way that brings a fresh one. Or it waits while enclaves hang. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/reboot.h>
#include <linux/timex.h>

#include <ringmaster/abi/smc.h>
#include <ringmaster/abi/status.h>

#include "../calls.h"
#include "drill.h"

#define FAILURES 5

static long restarts;
module_param(restarts, long, 0444);

void inspect_after_restart(void)
{
    long held;

    restarts = smc(RM_SMC_LINUX_STATUS, 0, 0, 0) >> RM_LINUX_RESTARTS_SHIFT;
    if (!restarts)
        return;
    for (u64 part = 0; (held = smc(DRILL_SMC_HELD_PAGES, part, 0, 0)) >= 0; part++)
        if (held)
            judge(true, "an enclave's hold on a page of the last Linux", part);
    count_try();
    report_tries();
}

static void rest(void)
{
    msleep(10);
}

static void spin_for_ever(void)
{
    for (;;)
        cpu_relax();
}

static void fail(void)
{
    if (restarts >= FAILURES)
        return;
    if (restarts % 3 == 1)
        kernel_restart(NULL);
    if (restarts % 3 == 2 && target.has_watchdog)
        on_every_core_masked(spin_for_ever);
    panic_timeout = -1;
    panic("the drill's failure number %ld", restarts + 1);
}

const struct act restarting_act = {.name = "restarts", .step = rest, .after = fail, .alone = true};

static void await_recovery(void)
{
    cycles_t limit = get_cycles() + target.hang;

    count_try();
    while (smc(DRILL_SMC_IS_HANGING, 0, 0, 0) && get_cycles() < limit)
        rest();
}

const struct act hanging_act = {
    .name = "hang", .before = await_recovery, .step = rest, .alone = true};
