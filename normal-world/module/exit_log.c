// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * While an enclave owns the secure console, Linux's log says when enclaves stop. On a board with no
 * secure console, it has the secure OS's other messages too.
 */
#include <linux/printk.h>
#include <linux/workqueue.h>

#include <ringmaster/abi/smc.h>

#include "module.h"

static long count;
static long stops[RM_MAX_ENCLAVES];

static long ask(u64 enclave, u64 item)
{
    return rm_smc(RM_SMC_EXIT_INFO, enclave, item, 0, 0);
}

static void log_exit(u64 enclave)
{
    char name[RM_LONGEST_NAME + 1] = "";
    long kind = ask(enclave, RM_EXIT_INFO_KIND);

    for (int i = 0; i < RM_LONGEST_NAME && (i == 0 || name[i - 1]); i++)
        name[i] = (char)ask(enclave, RM_EXIT_INFO_NAME + i);
    if (kind == RM_STOP_SECRET)
        pr_err(KBUILD_MODNAME ": %s has ended; its labels keep the cause secret\n", name);
    else if (kind == RM_STOP_EXITED)
        pr_err(KBUILD_MODNAME ": %s exited with status %d\n", name,
               (int)ask(enclave, RM_EXIT_INFO_STATUS));
    else
        pr_err(KBUILD_MODNAME ": %s was %s: it faulted, at pc 0x%lx, lr 0x%lx\n", name,
               kind == RM_STOP_RESTARTED ? "restarted" : "stopped", ask(enclave, RM_EXIT_INFO_PC),
               ask(enclave, RM_EXIT_INFO_CALLER));
}

static void copy_secure_log(void)
{
    static char line[RM_LONGEST_LOG_LINE];
    static size_t length;
    static long position;
    long end = rm_smc(RM_SMC_LOG_END, 0, 0, 0, 0);

    for (; position < end; position++) {
        long byte = rm_smc(RM_SMC_LOG_READ, position, 0, 0, 0);

        if (byte < 0) {
            pr_err(KBUILD_MODNAME ": some of the secure OS's messages are lost\n");
            /* The next round reads the oldest byte that is left. */
            position = max(position, rm_smc(RM_SMC_LOG_END, 0, 0, 0, 0) - RM_LOG_SIZE);
            length = 0;
        } else if (byte == '\n') {
            pr_err("%.*s\n", (int)length, line);
            length = 0;
        } else if (byte != '\r' && length < sizeof(line)) {
            line[length++] = (char)byte;
        }
    }
}

static void log_enclave_exits(struct work_struct *unused)
{
    long before = count;

    copy_secure_log();
    WRITE_ONCE(count, rm_smc(RM_SMC_EXIT_COUNT, 0, 0, 0, 0));
    for (u64 enclave = 0; count != before && enclave < RM_MAX_ENCLAVES; enclave++) {
        long now = ask(enclave, RM_EXIT_INFO_STOPS);

        if (now < 0)
            return;
        if (now > stops[enclave]) {
            stops[enclave] = now;
            log_exit(enclave);
        }
    }
}

static DECLARE_DELAYED_WORK(work, log_enclave_exits);

void rm_exit_log_schedule(void)
{
    /* The delay keeps a busy doorbell cheap, and an enclave that keeps faulting out of the log. */
    if (READ_ONCE(count) >= 0)
        schedule_delayed_work(&work, HZ / 10);
}

void rm_exit_log_exit(void)
{
    cancel_delayed_work_sync(&work);
}
