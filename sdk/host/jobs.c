/* This emulates periods. A job that overruns its budget is only counted, and not stopped. */
#include "../lib/kernel.h"
#include "host.h"

struct rm_host_jobs *rm_host_own_jobs(void)
{
    static _Thread_local struct rm_host_jobs own;

    if (!own.timing) {
        own.timing = &rm_host_settings.timing;
        uint64_t now = rm_counter(), period = own.timing->period;
        uint64_t since = (now + period - own.timing->phase) % period;

        own.release = since <= now ? now - since : own.timing->phase % period;
        rm_host_begin_job(&own);
    }
    return &own;
}

void rm_host_begin_job(struct rm_host_jobs *jobs)
{
    jobs->began = rm_counter();
    jobs->used_before = rm_host_time_on(CLOCK_THREAD_CPUTIME_ID);
}

void rm_host_end_job(struct rm_host_jobs *jobs)
{
    const struct rm_host_timing *timing = jobs->timing;
    uint64_t response = rm_counter() - jobs->release;
    uint64_t used = rm_host_time_on(CLOCK_THREAD_CPUTIME_ID) - jobs->used_before;

    jobs->count++;
    jobs->overruns += used > timing->budget;
    if (used > jobs->longest_run)
        jobs->longest_run = used;
    jobs->misses += response > timing->deadline;
    if (response > jobs->worst_response)
        jobs->worst_response = response;
    /* Releases that passed meanwhile, as under a debugger, are not made up for. */
    jobs->release += (response / timing->period + 1) * timing->period;
}

void rm_host_next_job(bool waits_for_event, uint64_t until)
{
    struct rm_host_jobs *jobs = rm_host_own_jobs();

    rm_host_hold_signals();
    rm_host_end_job(jobs);
    if (waits_for_event && !jobs->timing->phase) {
        rm_host_sleep(until, true);

        uint64_t woken = rm_counter();

        if (woken > jobs->release)
            jobs->release = woken;
    }
    rm_host_sleep(jobs->release, false);
    rm_host_begin_job(jobs);
    rm_host_release_signals();
}

/*
 * It counts the enclave's periods, so that a program which never waits still gets new quotas. A job
 * that Linux starts late keeps the number of its release, so that it doesn't take the next one's.
 */
uint64_t rm_host_job_number(void)
{
    const struct rm_host_jobs *jobs = rm_host_own_jobs();
    uint64_t period = rm_host_settings.timing.period;

    return jobs->release / period + (rm_counter() - jobs->began) / period + 1;
}

uint64_t rm_host_job_time(void)
{
    uint64_t before = rm_host_own_jobs()->used_before;

    return rm_host_time_on(CLOCK_THREAD_CPUTIME_ID) - before;
}

int64_t rm_host_stats(uint64_t *x)
{
    const struct rm_host_jobs *jobs = rm_host_own_jobs();

    x[1] = jobs->count;
    x[2] = jobs->overruns;
    x[3] = jobs->misses;
    x[4] = jobs->worst_response;
    x[5] = jobs->release;
    return (int64_t)jobs->longest_run;
}
