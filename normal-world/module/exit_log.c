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

static void log_fault(u64 enclave, const char *name, long cause)
{
    /* By now it may be running again. */
    bool is_stopped = rm_status_item(enclave, RM_STATUS_STATE) == RM_STATE_STOPPED;
    char frames[RM_FRAMES_TEXT];
    const char *why = cause == RM_CAUSE_WATCHDOG  ? "its watchdog expired"
                      : cause == RM_CAUSE_REQUEST ? "its supervisor stopped it"
                                                  : "it faulted";

    pr_err(KBUILD_MODNAME ": %s was %s: %s, at pc 0x%lx, lr 0x%lx\n", name,
           is_stopped ? "stopped" : "restarted", why, rm_status_item(enclave, RM_STATUS_PC),
           rm_status_item(enclave, RM_STATUS_CALLER));
    rm_status_frames(enclave, ' ', frames);
    if (frames[0])
        pr_err(KBUILD_MODNAME ": %s backtrace:%s\n", name, frames);
}

static void log_exit(u64 enclave)
{
    char name[RM_LONGEST_NAME + 1];
    long cause = rm_status_item(enclave, RM_STATUS_CAUSE);

    rm_status_name(enclave, name);
    if (cause < 0)
        pr_err(KBUILD_MODNAME ": %s has ended; its labels keep the cause secret\n", name);
    else if (cause == RM_CAUSE_EXIT)
        pr_err(KBUILD_MODNAME ": %s exited with status %d\n", name,
               (int)rm_status_item(enclave, RM_STATUS_EXIT_STATUS));
    else
        log_fault(enclave, name, cause);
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
    for (u64 enclave = 0; count >= 0 && count != before && enclave < RM_MAX_ENCLAVES; enclave++) {
        long now = rm_status_item(enclave, RM_STATUS_STOPS);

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
