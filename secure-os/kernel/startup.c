/*
 * A program's start-up lasts from its loading until it first waits, and may take several budgets.
 * Those are not overruns, unless they go on for so long that the program may never wait at all.
 */
#include "kernel/kernel.h"

static uint64_t overruns_in_startup(const struct enclave *enclave)
{
    const struct startup *startup = &enclave->startup;

    return startup->is_over ? 0 : enclave->task->stats.overruns - startup->overruns_before;
}

void startup_begin(struct enclave *enclave)
{
    enclave->startup.is_over = false;
    enclave->startup.overruns_before = enclave->task->stats.overruns;
}

void startup_follow(struct enclave *enclave, bool has_waited, bool overran)
{
    uint64_t count = overruns_in_startup(enclave);

    if (has_waited) {
        enclave->startup.excused += count;
        enclave->startup.is_over = true;
    } else if (overran && (count - 1) * enclave->task->period >= system_config.timer_hz) {
        enclave->startup.is_over = true;
        report_overrun(enclave, true);
    }
}

uint64_t startup_counted_overruns(const struct enclave *enclave)
{
    return enclave->task->stats.overruns - enclave->startup.excused - overruns_in_startup(enclave);
}
