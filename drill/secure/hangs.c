/*
 * Hangs each watched thread once, at the worst moment: just as it has finished a job. It is timed
 * until its enclave's devices are safe, and then restarted, whatever its policy says.
 */
#include "probe.h"

#define FOR_EVER (1UL << 60)

/* An enclave's are in a row. */
static const struct watched {
    size_t enclave;
    int task; /* or -1 */
} watched[DRILL_WATCHED + 1] = DRILL_WATCHED_THREADS;

static struct hang {
    enum {
        UNHURT,
        HUNG,
        STOPPED,
        RECOVERED
    } state;
    uint64_t began, took;
} hangs[DRILL_WATCHED + 1];

void hangs_set_up(void)
{
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        struct supervision *own = supervision_of(&system_config.enclaves[i]);

        if (!own)
            continue;
        own->powers = own->escalation = 0;
        /* A profile is to find the budget, which may still be too small. */
        for (size_t thread = 0; DRILL_PROFILES && thread < SUPERVISION_MOST_WATCHED; thread++)
            own->watchdogs[thread] = own->watchdogs[thread] ? FOR_EVER : 0;
        own->start_timeout = DRILL_PROFILES ? FOR_EVER : own->start_timeout;
    }
}

/* The enclave's first that is not over, or DRILL_WATCHED. */
static size_t next_of(const struct enclave *enclave)
{
    static const size_t firsts[DRILL_ENCLAVES] = DRILL_FIRST_WATCHED;
    const size_t count = DRILL_WATCHED;

    for (size_t row = firsts[enclave_index(enclave)];
         row < count && watched[row].enclave == enclave_index(enclave); row++)
        if (hangs[row].state != RECOVERED)
            return row;
    return DRILL_WATCHED;
}

bool hangs_hold(struct enclave *enclave)
{
    size_t row = probe_scenario == DRILL_HANG ? next_of(enclave) : DRILL_WATCHED;
    struct hang *hang = &hangs[row];

    if (row == DRILL_WATCHED ||
        running_task(enclave) !=
            (watched[row].task < 0 ? NULL : &enclave->threads->queue.tasks[watched[row].task]))
        return false;
    if (hang->state == HUNG) {
        enclave->context.pc -= INSTRUCTION_SIZE;
        return true;
    }
    if (is_finishing(enclave) && hang->state == STOPPED) {
        hang->state = RECOVERED;
    } else if (is_finishing(enclave)) {
        *hang = (struct hang){HUNG, cpu_counter(), 0};
        /* A sleeper would be found at the same time, but only a spinner can be made here. */
        enclave->context.x[8] = RM_SYS_YIELD;
    }
    return false;
}

bool hangs_at_stop(struct enclave *enclave)
{
    struct hang *hang = &hangs[next_of(enclave)];

    if (probe_scenario == DRILL_HANG && enclave->stop.cause == RM_CAUSE_REQUEST &&
        hang->state != HUNG)
        return true;
    if (hang->state != HUNG)
        return false;
    hang->took = cpu_counter() - hang->began;
    hang->state = enclave->parent ? RECOVERED : STOPPED;
    enclave->stop.restarts = !enclave->parent;
    enclave->supervision->resumption = enclave->supervision->restarts_in_a_row = 0;
    return true;
}

bool hangs_are_under_way(void)
{
    for (size_t row = 0; row != DRILL_WATCHED; row++)
        if (hangs[row].state != RECOVERED)
            return true;
    return false;
}

void hangs_feed_hardware(void)
{
    const struct hardware_watchdog *watchdog = &system_config.watchdog;

    for (size_t i = 2; WITH_SUPERVISION && watchdog->base && i < 4; i++) {
        uintptr_t address = watchdog->base + watchdog->writes[i].offset;

        if (watchdog->has_16_bits)
            *(volatile uint16_t *)address = (uint16_t)watchdog->writes[i].value;
        else
            mmio_write(address, watchdog->writes[i].value);
    }
}

void hangs_say(void)
{
    for (size_t row = 0; DRILL_HANG && row != DRILL_WATCHED; row++) {
        const struct hang *hang = &hangs[row];

        probe_say("hang %zu %d %lu", row, hang->state != UNHURT,
                  hang->state == HUNG ? cpu_counter() - hang->began : hang->took);
    }
}
