/* What the host port gives in place of the secure OS. */
#include <signal.h>
#include <time.h>

#include "real.h"

static volatile int handled;

static void note(int signal)
{
    handled += signal;
}

CASE(jobs_start_on_the_period)
{
    struct rm_stats before = rm_get_stats();

    for (int i = 0; i < 10; i++)
        rm_wait_period();
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;) {
    }
    rm_wait_period();

    struct rm_stats after = rm_get_stats();

    CHECK_EQUAL(after.jobs, before.jobs + 11);
    CHECK(after.release_ns % (MS / 2) == 0 && after.release_ns <= rm_now_ns());
    CHECK(after.release_ns >= before.release_ns + 11 * MS / 2);
    CHECK(after.overruns && after.misses && after.worst_response_ns > MS);
}

CASE(an_alarm_interrupts_a_job_and_ends_a_wait)
{
    uint64_t due = rm_now_ns() + 5 * MS;

    rm_on_signal(RM_SIGALRM, note);
    rm_set_alarm(due);
    while (!handled) {
    }
    CHECK(handled == RM_SIGALRM && rm_now_ns() >= due);
    CHECK_EQUAL(rm_wait_event(RM_NEVER), RM_EVENT_SIGNAL);

    rm_set_alarm(due = rm_now_ns() + 5 * MS);
    CHECK_EQUAL(rm_wait_event(RM_NEVER), RM_EVENT_SIGNAL);
    CHECK(handled == 2 * RM_SIGALRM && rm_now_ns() >= due);

    rm_set_alarm(rm_now_ns() + 100 * MS);
    rm_set_alarm(RM_NEVER);
    CHECK_EQUAL(rm_wait_event(rm_now_ns() + 110 * MS), 0);
}

CASE(a_masked_signal_is_held_back)
{
    rm_on_signal(RM_SIGUSR1, note);
    CHECK_EQUAL(rm_mask_signals(1U << RM_SIGUSR1), 0);
    CHECK_EQUAL(raise(SIGUSR1), 0);
    rm_wait_period();
    CHECK_EQUAL(handled, 0);
    CHECK_EQUAL(rm_mask_signals(0), 1U << RM_SIGUSR1);
    CHECK_EQUAL(handled, RM_SIGUSR1);
}

CASE(private_pages_are_zeroed_and_checked)
{
    char *pages, *again;

    CHECK_EQUAL(rm_memory_map(RM_PAGE_SIZE + 1, (void **)&pages), 0);
    pages[0] = pages[2 * RM_PAGE_SIZE - 1] = 1;
    CHECK_EQUAL(rm_memory_protect(pages, 2 * RM_PAGE_SIZE, RM_ACCESS_READ), 0);
    CHECK_EQUAL(rm_memory_protect(pages, 3 * RM_PAGE_SIZE, RM_ACCESS_READ), -RM_EINVAL);
    CHECK_EQUAL(rm_memory_unmap(shared(RM_PAGE_SIZE), RM_PAGE_SIZE), -RM_EINVAL);
    CHECK_EQUAL(rm_memory_unmap(pages, 1), 0);
    CHECK_EQUAL(rm_memory_unmap(pages, 1), -RM_EINVAL);
    CHECK_EQUAL(rm_memory_map(1, (void **)&again), 0);
    CHECK(again == pages && again[0]++ == 0 && pages[2 * RM_PAGE_SIZE - 1] == 1);
    CHECK_EQUAL(rm_memory_map(SIZE_MAX, (void **)&again), -RM_ENOMEM);
}

CASE(random_bytes_differ)
{
    char bytes[2][40] = {0};

    CHECK_EQUAL(rm_random(bytes, sizeof bytes), 0);
    CHECK(memcmp(bytes[0], bytes[1], sizeof *bytes) != 0);
}
