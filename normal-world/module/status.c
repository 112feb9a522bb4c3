// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /proc/ringmaster, which `ringmaster-status` reads: a line for Linux, and one for each enclave. */
#include <linux/math64.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include <asm/arch_timer.h>

#include "module.h"

static const char *const states[] = {"not-started", "running", "restarting", "stopped"};
static const char *const causes[] = {"none", "exit", "fault", "watchdog", "request"};

void rm_status_name(u64 enclave, char name[RM_LONGEST_NAME + 1])
{
    memset(name, 0, RM_LONGEST_NAME + 1);
    for (int i = 0; i < RM_LONGEST_NAME && (i == 0 || name[i - 1]); i++)
        name[i] = (char)rm_status_item(enclave, RM_STATUS_NAME + i);
}

void rm_status_frames(u64 enclave, char separator, char text[RM_FRAMES_TEXT])
{
    int length = 0;

    text[0] = 0;
    for (int i = 0; i < RM_MOST_FRAMES; i++) {
        long frame = rm_status_item(enclave, RM_STATUS_FRAMES + i);

        if (frame <= 0)
            return;
        length += scnprintf(text + length, RM_FRAMES_TEXT - length, "%c%#lx", separator, frame);
    }
}

static u64 nanoseconds(u64 enclave, u64 item)
{
    return mul_u64_u32_div(rm_status_item(enclave, item), NSEC_PER_SEC, arch_timer_get_cntfrq());
}

static void show_figures(struct seq_file *file, u64 enclave)
{
    char frames[RM_FRAMES_TEXT];

    rm_status_frames(enclave, ',', frames);
    seq_printf(file, " jobs=%ld overruns=%ld misses=%ld longest_run_ns=%llu worst_response_ns=%llu",
               rm_status_item(enclave, RM_STATUS_JOBS), rm_status_item(enclave, RM_STATUS_OVERRUNS),
               rm_status_item(enclave, RM_STATUS_MISSES),
               nanoseconds(enclave, RM_STATUS_LONGEST_RUN),
               nanoseconds(enclave, RM_STATUS_WORST_RESPONSE));
    seq_printf(file, " last_stop=%s exit_status=%d fault=%s pc=0x%lx lr=0x%lx backtrace=%s",
               causes[rm_status_item(enclave, RM_STATUS_CAUSE)],
               (int)rm_status_item(enclave, RM_STATUS_EXIT_STATUS),
               causes[rm_status_item(enclave, RM_STATUS_FAULT)],
               rm_status_item(enclave, RM_STATUS_PC), rm_status_item(enclave, RM_STATUS_CALLER),
               frames + !!frames[0]);
}

static int show(struct seq_file *file, void *unused)
{
    long own = rm_smc(RM_SMC_LINUX_STATUS, 0, 0, 0, 0), state;
    char name[RM_LONGEST_NAME + 1];

    seq_printf(file, "linux - restarts=%ld last_restart=%s\n", own >> RM_LINUX_RESTARTS_SHIFT,
               causes[(u8)own >> RM_LINUX_CAUSE_SHIFT]);
    for (u64 enclave = 0; (state = rm_status_item(enclave, RM_STATUS_STATE)) >= 0; enclave++) {
        rm_status_name(enclave, name);
        seq_printf(file, "enclave %s state=%s restarts=%ld", name, states[state],
                   rm_status_item(enclave, RM_STATUS_RESTARTS));
        if (rm_status_item(enclave, RM_STATUS_JOBS) >= 0)
            show_figures(file, enclave);
        seq_putc(file, '\n');
        cond_resched();
    }
    return 0;
}

void rm_status_init(void)
{
    proc_create_single(KBUILD_MODNAME, 0444, NULL, show);
}

void rm_status_exit(void)
{
    remove_proc_entry(KBUILD_MODNAME, NULL);
}
