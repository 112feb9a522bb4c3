#include "check.h"
#include "core/sched.h"

#define TASK(c, t, p)                                                                              \
    {                                                                                              \
        .budget = (c), .period = (t), .deadline = (t), .priority = (p), .woken = true              \
    }

/* The kernel's loop with no overheads, and tasks that never yield. */
static void spin_until(struct run_queue *queue, uint64_t end)
{
    for (uint64_t now = 0; now < end;) {
        struct sched_decision decision = sched_decide(queue, now);
        uint64_t expiry = sched_expiry(decision, now);

        CHECK(expiry > now);
        if (decision.task)
            sched_charge(decision.task, now, expiry, false);
        now = expiry;
    }
}

static void responses_are_the_textbook_ones(void)
{
    struct task tasks[] = {TASK(5, 20, 1), TASK(3, 7, 3), TASK(3, 12, 2)};

    spin_until(&(struct run_queue){SCHED_FIXED_PRIORITY, tasks, 3}, 420);
    CHECK_EQUAL(tasks[1].stats.worst_response, 3);
    CHECK_EQUAL(tasks[2].stats.worst_response, 6);
    CHECK_EQUAL(tasks[0].stats.worst_response, 20);
    for (int i = 0; i < 3; i++) {
        CHECK_EQUAL(tasks[i].stats.jobs, 420 / tasks[i].period);
        CHECK_EQUAL(tasks[i].stats.overruns, tasks[i].stats.jobs);
        CHECK_EQUAL(tasks[i].stats.longest_run, tasks[i].budget);
        CHECK_EQUAL(tasks[i].stats.misses, 0);
    }
}

static void only_edf_can_fill_the_core(void)
{
    struct task by_priority[] = {TASK(2, 4, 2), TASK(5, 10, 1)};
    struct task by_deadline[] = {TASK(2, 4, 2), TASK(5, 10, 1)};

    spin_until(&(struct run_queue){SCHED_FIXED_PRIORITY, by_priority, 2}, 200);
    spin_until(&(struct run_queue){SCHED_EARLIEST_DEADLINE, by_deadline, 2}, 200);
    CHECK_EQUAL(by_priority[0].stats.misses, 0);
    CHECK_EQUAL(by_priority[1].stats.misses, 10);
    CHECK_EQUAL(by_deadline[0].stats.misses + by_deadline[1].stats.misses, 0);
    CHECK_EQUAL(by_deadline[1].stats.jobs, 20);
}

static void a_yield_forfeits_the_budget(void)
{
    struct task task = TASK(5, 10, 1);
    struct run_queue queue = {SCHED_FIXED_PRIORITY, &task, 1};

    CHECK(sched_decide(&queue, 100).task == &task);
    CHECK(!sched_charge(&task, 100, 101, true));
    CHECK(sched_decide(&queue, 109).task == NULL);
    CHECK_EQUAL(sched_decide(&queue, 109).next_release, 110);
    CHECK_EQUAL(sched_expiry(sched_decide(&queue, 111), 111), 116);
    CHECK_EQUAL(task.release, 110);
}

static void lost_periods_are_counted_and_not_made_up(void)
{
    struct task task = TASK(5, 10, 1);
    struct run_queue queue = {SCHED_FIXED_PRIORITY, &task, 1};

    sched_decide(&queue, 0);
    sched_charge(&task, 0, 1, true);
    CHECK_EQUAL(sched_decide(&queue, 43).next_release, 50);
    CHECK_EQUAL(task.stats.misses, 3);
}

static void dormant_and_stopped_tasks_never_run(void)
{
    struct task task = {.budget = 5, .period = 10, .deadline = 10};
    struct run_queue queue = {SCHED_FIXED_PRIORITY, &task, 1};

    CHECK(sched_expiry(sched_decide(&queue, 50), 50) == SCHED_NEVER);
    task.woken = true;
    CHECK_EQUAL(sched_decide(&queue, 57).next_release, 67);
    task.state = TASK_STOPPED;
    CHECK(sched_expiry(sched_decide(&queue, 99), 99) == SCHED_NEVER);
}

int main(void)
{
    responses_are_the_textbook_ones();
    only_edf_can_fill_the_core();
    a_yield_forfeits_the_budget();
    lost_periods_are_counted_and_not_made_up();
    dormant_and_stopped_tasks_never_run();
    return 0;
}
