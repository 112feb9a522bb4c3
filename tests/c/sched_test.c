#include "check.h"
#include "portable/sched.h"

#define TASK(c, t, p)                                                                              \
    {                                                                                              \
        .budget = (c), .period = (t), .deadline = (t), .rank = (p), .woken = true                  \
    }

#define RANKS 64

static struct run_queue *started(enum sched_policy policy, struct task *tasks, size_t count,
                                 uint64_t start)
{
    static struct task *ranked[RANKS];
    static uint64_t due[2 * RANKS], deadlines[2 * RANKS];
    static struct run_queue queue;

    queue = (struct run_queue){.policy = policy,
                               .tasks = tasks,
                               .count = count,
                               .ranks = RANKS,
                               .ranked = ranked,
                               .due = due,
                               .deadlines = policy == SCHED_FIXED_PRIORITY ? NULL : deadlines};
    sched_start(&queue, start);
    return &queue;
}

static struct sched_decision settled(struct run_queue *queue, uint64_t now)
{
    for (size_t i = 0;; i++) {
        struct sched_decision decision = sched_decide(queue, now);

        if (decision.until > now)
            return decision;
        CHECK(i < 2 * queue->count);
    }
}

/* The kernel's loop with no overheads, and tasks that never yield. Returns the time slices. */
static uint64_t spin_until(struct run_queue *queue, uint64_t end)
{
    uint64_t slices = 0;

    for (uint64_t now = 0; now < end; slices++) {
        struct sched_decision decision = settled(queue, now);
        uint64_t expiry = sched_expiry(decision, now);

        CHECK(expiry > now);
        if (decision.task)
            sched_charge(decision.task, now, expiry, false);
        now = expiry;
    }
    return slices;
}

static void responses_are_the_textbook_ones(void)
{
    struct task tasks[] = {TASK(5, 20, 2), TASK(3, 7, 0), TASK(3, 12, 1)};

    spin_until(started(SCHED_FIXED_PRIORITY, tasks, 3, 0), 420);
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
    struct task by_priority[] = {TASK(2, 4, 0), TASK(5, 10, 1)};
    struct task by_deadline[] = {TASK(2, 4, 0), TASK(5, 10, 1)};

    spin_until(started(SCHED_FIXED_PRIORITY, by_priority, 2, 0), 200);
    spin_until(started(SCHED_EARLIEST_DEADLINE, by_deadline, 2, 0), 200);
    CHECK_EQUAL(by_priority[0].stats.misses, 0);
    CHECK_EQUAL(by_priority[1].stats.misses, 10);
    CHECK_EQUAL(by_deadline[0].stats.misses + by_deadline[1].stats.misses, 0);
    CHECK_EQUAL(by_deadline[1].stats.jobs, 20);
}

static void a_yield_forfeits_the_budget(void)
{
    struct task task = TASK(5, 10, 0);
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);

    CHECK(sched_decide(queue, 100).task == &task);
    CHECK(!sched_charge(&task, 100, 101, true));
    CHECK(sched_decide(queue, 109).task == NULL);
    CHECK_EQUAL(sched_decide(queue, 109).until, 110);
    CHECK_EQUAL(sched_expiry(sched_decide(queue, 111), 111), 116);
    CHECK_EQUAL(task.release, 110);
}

static void lost_periods_are_counted_and_not_made_up(void)
{
    struct task task = TASK(5, 10, 0);
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);

    sched_decide(queue, 100);
    sched_charge(&task, 100, 101, true);
    CHECK_EQUAL(sched_decide(queue, 143).until, 150);
    CHECK_EQUAL(task.stats.misses, 3);
}

static void dormant_and_stopped_tasks_never_run(void)
{
    struct task task = {.budget = 5, .period = 10, .deadline = 10};
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);

    CHECK(sched_expiry(sched_decide(queue, 150), 150) == SCHED_NEVER);
    task.woken = queue->has_news = true;
    CHECK_EQUAL(sched_decide(queue, 157).until, 167);
    sched_stop(&task);
    CHECK(sched_expiry(sched_decide(queue, 199), 199) == SCHED_NEVER);
}

/* Runs the job that is due for one tick, and blocks it. */
static void run_and_block(struct run_queue *queue, uint64_t now, uint64_t wake)
{
    struct task *task = sched_decide(queue, now).task;

    CHECK(task);
    sched_charge(task, now, now + 1, true);
    sched_block(task, wake);
}

static void a_release_is_the_later_of_the_wake_and_the_periods_end(void)
{
    for (uint64_t wake = 95; wake < 140; wake++) {
        struct task task = TASK(5, 10, 0);
        struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);
        uint64_t release = wake > 110 ? wake : 110;

        run_and_block(queue, 100, wake);
        for (uint64_t now = 101; now < release; now++) {
            CHECK(!sched_decide(queue, now).task);
            CHECK_EQUAL(sched_decide(queue, now).until, release);
        }
        /* Seen late, it still dates from then. It has a full budget, and none of the last. */
        CHECK_EQUAL(sched_expiry(sched_decide(queue, release + 2), release + 2), release + 7);
        CHECK_EQUAL(task.release, release);
        CHECK_EQUAL(task.next_release, release + 10);
        CHECK_EQUAL(task.stats.misses, 0);
    }
}

static void a_wake_brings_back_no_forfeited_budget(void)
{
    struct task task = TASK(5, 10, 0);
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);

    run_and_block(queue, 100, SCHED_NEVER);
    CHECK(sched_decide(queue, 101).until == SCHED_NEVER);
    sched_wake(&task, 102);
    CHECK(!sched_decide(queue, 102).task);
    CHECK_EQUAL(sched_decide(queue, 109).until, 110);
    CHECK(sched_decide(queue, 110).task == &task);
}

static bool unmasked, raised;

static bool listen(struct task *task, bool on)
{
    (void)task;
    unmasked = on;
    return on && raised;
}

static void interrupts_are_masked_until_the_period_is_over(void)
{
    struct task task = TASK(5, 10, 0);
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);

    task.listen = listen;
    run_and_block(queue, 100, SCHED_NEVER);
    CHECK_EQUAL(sched_decide(queue, 109).until, 110);
    CHECK(!unmasked);
    CHECK(settled(queue, 110).until == SCHED_NEVER);
    CHECK(unmasked);
    sched_wake(&task, 137);
    CHECK(!unmasked);
    run_and_block(queue, 137, SCHED_NEVER);
    CHECK_EQUAL(task.release, 137);
    CHECK(!unmasked);

    /* Input that came while they were masked is served at the period's end. */
    raised = true;
    CHECK(!sched_decide(queue, 146).task);
    CHECK(sched_decide(queue, 148).task == &task);
    CHECK_EQUAL(task.release, 147);
    CHECK(!unmasked);
}

/* Under EDF, a job that was dated later would lose to more of the others. */
static void a_late_look_does_not_hide_an_earlier_event(void)
{
    for (int is_called = 0; is_called < 2; is_called++) {
        struct task task = TASK(5, 10, 0);
        struct run_queue *queue = started(SCHED_EARLIEST_DEADLINE, &task, 1, 100);

        task.listen = listen;
        run_and_block(queue, 100, 113);
        raised = true;
        if (is_called)
            sched_wake(&task, 112);
        CHECK(settled(queue, 114).task == &task);
        CHECK_EQUAL(task.release, 110);
        CHECK(!unmasked);
    }
}

static void a_period_has_at_most_two_interrupts(void)
{
    struct task task = TASK(5, 10, 0);
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);
    uint64_t timer = 0, last_release = 0, interrupts = 0, periods_with_two = 0;

    task.listen = listen;
    for (uint64_t now = 100; now < 100000; now++) {
        raised |= random_below(12) == 0;
        if (now < timer && !(unmasked && raised))
            continue;
        CHECK(++interrupts <= 2);
        if (unmasked && raised)
            sched_wake(&task, now);
        if (sched_decide(queue, now).task) {
            CHECK(!unmasked && now >= last_release + task.period);
            last_release = now;
            periods_with_two += interrupts == 2;
            interrupts = 0;
            raised = false;
            run_and_block(queue, now, random_below(2) ? SCHED_NEVER : now + random_below(30));
        }
        timer = settled(queue, now).until;
    }
    CHECK(periods_with_two > 100);
}

/* A parent of 10 in 20, its child of 3 at a price of 4, and a task that fills the rest. */
static struct run_queue *family(enum sched_policy policy, struct task tasks[3])
{
    tasks[0] = (struct task)TASK(10, 20, 0);
    tasks[1] = (struct task)TASK(3, 20, 1);
    tasks[2] = (struct task)TASK(10, 20, 2);
    tasks[1].parent = &tasks[0];
    tasks[1].price = 4;
    tasks[1].state = TASK_STOPPED;
    return started(policy, tasks, 3, 100);
}

/* The next time slice is that task's, and lasts until `end`. */
static void check_turn(struct run_queue *queue, size_t index, uint64_t start, uint64_t end)
{
    struct sched_decision decision = sched_decide(queue, start);

    CHECK_EQUAL(decision.task - queue->tasks, index);
    CHECK_EQUAL(sched_expiry(decision, start), end);
    CHECK(sched_charge(decision.task, start, end, false));
}

static void a_child_is_released_with_its_parent_who_pays(void)
{
    for (int policy = SCHED_FIXED_PRIORITY; policy <= SCHED_EARLIEST_DEADLINE; policy++) {
        struct task tasks[3];
        struct run_queue *queue = family(policy, tasks);

        sched_decide(queue, 100);
        sched_start_child(&tasks[1]);
        check_turn(queue, 0, 100, 110);
        check_turn(queue, 2, 110, 120);

        check_turn(queue, 0, 120, 126);
        check_turn(queue, 1, 126, 129);
        check_turn(queue, 2, 129, 139);
        CHECK_EQUAL(tasks[1].release, 120);
    }
}

static void a_price_comes_back_once_and_at_the_next_release(void)
{
    struct task tasks[3];
    struct run_queue *queue = family(SCHED_FIXED_PRIORITY, tasks);

    sched_decide(queue, 100);
    sched_start_child(&tasks[1]);
    sched_decide(queue, 120);
    sched_stop(&tasks[1]);
    sched_stop(&tasks[1]);
    check_turn(queue, 0, 120, 126);
    check_turn(queue, 2, 126, 136);
    check_turn(queue, 0, 140, 150);
}

static void a_child_that_starts_again_gets_no_second_budget(void)
{
    struct task tasks[3];
    struct run_queue *queue = family(SCHED_FIXED_PRIORITY, tasks);

    sched_decide(queue, 100);
    sched_start_child(&tasks[1]);
    check_turn(queue, 0, 120, 126);
    check_turn(queue, 1, 126, 129);
    sched_stop(&tasks[1]);
    sched_start_child(&tasks[1]);
    check_turn(queue, 2, 129, 139);
    check_turn(queue, 0, 140, 146);
    check_turn(queue, 1, 146, 149);
}

static void a_family_polls_and_never_blocks(void)
{
    struct task tasks[3];
    struct run_queue *queue = family(SCHED_FIXED_PRIORITY, tasks);

    sched_decide(queue, 100);
    sched_start_child(&tasks[1]);
    run_and_block(queue, 120, SCHED_NEVER);
    run_and_block(queue, 121, SCHED_NEVER);
    check_turn(queue, 0, 140, 146);
    check_turn(queue, 1, 146, 149);
}

static void only_a_release_that_preempts_ends_a_time_slice(void)
{
    for (int policy = SCHED_FIXED_PRIORITY; policy <= SCHED_EARLIEST_DEADLINE; policy++) {
        struct task tasks[40];

        /* Each is released amid the first's job, or together with the others. */
        for (uint32_t i = 0; i < 40; i++) {
            tasks[i] = (struct task)TASK(i ? 1 : 50, 100, i);
            tasks[i].phase = i ? (i + 1) / 2 : 100;
        }
        CHECK_EQUAL(spin_until(started(policy, tasks, 40, 0), 1000), 10 * (40 + 1));
        CHECK_EQUAL(tasks[39].stats.worst_response, 50 + 39 - 20);
    }
}

/* The same, by looking at every task in every tick. */
static uint64_t naive_worst_response(enum sched_policy policy, const struct task *tasks,
                                     size_t count, size_t of, uint64_t end)
{
    uint64_t left[RANKS] = {0}, release[RANKS] = {0}, worst = 0;

    for (uint64_t now = 0; now < end; now++) {
        uint64_t best = SCHED_NEVER;
        size_t chosen = count;

        for (size_t i = 0; i < count; i++) {
            if (now % tasks[i].period == tasks[i].phase % tasks[i].period) {
                left[i] = tasks[i].budget;
                release[i] = now;
            }
            uint64_t due = policy == SCHED_FIXED_PRIORITY ? 0 : release[i] + tasks[i].deadline;

            if (left[i] && due * RANKS + tasks[i].rank < best) {
                best = due * RANKS + tasks[i].rank;
                chosen = i;
            }
        }
        if (chosen < count && --left[chosen] == 0 && chosen == of && now + 1 - release[of] > worst)
            worst = now + 1 - release[of];
    }
    return worst;
}

static void late_releases_give_the_same_schedule_as_prompt_ones(void)
{
    for (int round = 0; round < 200; round++) {
        enum sched_policy policy = round % 2 ? SCHED_FIXED_PRIORITY : SCHED_EARLIEST_DEADLINE;
        size_t count = 1 + random_below(45), of = random_below((uint32_t)count);
        struct task tasks[RANKS];

        /* No two deadlines are at the same time, and the load is under ln 2. */
        for (uint32_t i = 0; i < count; i++) {
            tasks[i] = (struct task)TASK(0, 64UL * (2 + i), i);
            tasks[i].budget = 1 + random_below((uint32_t)(tasks[i].period * 2 / 3 / count));
            tasks[i].phase = 1 + i + 64 * random_below(2 + i);
        }
        spin_until(started(policy, tasks, count, 0), 20000);
        CHECK_EQUAL(tasks[of].stats.misses, 0);
        CHECK(tasks[of].stats.worst_response >=
              naive_worst_response(policy, tasks, count, of, 20000));
        CHECK(tasks[of].stats.worst_response <=
              naive_worst_response(policy, tasks, count, of, 24000));
    }
}

static void edf_is_interrupted_by_exactly_the_first_earlier_deadline(void)
{
    for (int round = 0; round < 2000; round++) {
        size_t count = 1 + random_below(RANKS), first = count;
        struct task tasks[RANKS];
        uint64_t deadline = 200, earliest = SCHED_NEVER, until = SCHED_NEVER, now = 150;

        for (uint32_t i = 0; i < count; i++) {
            tasks[i] = (struct task)TASK(1, 10000, i);
            tasks[i].deadline = deadline += random_below(8);
            tasks[i].phase = 1 + random_below(300) + (i % 2 ? 100 : 0);
            if (tasks[i].phase <= now && tasks[i].phase + deadline < earliest) {
                earliest = tasks[i].phase + deadline;
                first = i;
            }
        }
        if (first == count)
            continue;
        for (size_t i = 0; i < count; i++)
            if (tasks[i].phase + tasks[i].deadline < earliest)
                until = earlier(until, tasks[i].phase);
        struct sched_decision decision =
            settled(started(SCHED_EARLIEST_DEADLINE, tasks, count, 0), now);

        CHECK(decision.task == &tasks[first]);
        CHECK_EQUAL(decision.until, earlier(until, tasks[first].next_release));
    }
}

static void a_phase_outlasts_a_late_start_and_a_sleep(void)
{
    struct task task = {.budget = 5, .period = 10, .deadline = 10, .phase = 3};
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, &task, 1, 100);

    task.woken = queue->has_news = true;
    CHECK_EQUAL(settled(queue, 157).until, 163);
    run_and_block(queue, 163, 188);
    CHECK_EQUAL(settled(queue, 164).until, 173);
}

static void a_call_from_another_core_ends_a_block(void)
{
    struct task tasks[] = {TASK(1, 10, 0), TASK(1, 10, 1), TASK(1, 10, 2)};
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, tasks, 3, 100);

    for (uint64_t now = 100; now < 103; now++)
        run_and_block(queue, now, SCHED_NEVER);
    tasks[0].called = queue->has_news = true;
    CHECK(settled(queue, 155).task == &tasks[0]);
    CHECK_EQUAL(tasks[0].release, 155);
}

static void a_lent_rank_keeps_out_the_tasks_below_it(void)
{
    struct task tasks[] = {TASK(1, 30, 0), TASK(1, 10, 2), TASK(50, 100, 3)};
    struct run_queue *queue = started(SCHED_FIXED_PRIORITY, tasks, 3, 100);

    check_turn(queue, 0, 100, 101);
    check_turn(queue, 1, 101, 102);
    CHECK(sched_decide(queue, 102).task == &tasks[2]);
    sched_lend_rank(queue, 1, &tasks[2]);
    CHECK(sched_decide(queue, 110).task == &tasks[2]);
    CHECK_EQUAL(sched_decide(queue, 110).until, 130);
    sched_lend_rank(queue, 1, NULL);
    check_turn(queue, 1, 115, 116);
}

static void a_late_child_waits_for_its_parents_next_job(void)
{
    for (int policy = SCHED_FIXED_PRIORITY; policy <= SCHED_EARLIEST_DEADLINE; policy++) {
        struct task tasks[3];
        struct run_queue *queue = family(policy, tasks);

        sched_stop(&tasks[2]);
        sched_decide(queue, 100);
        sched_start_child(&tasks[1]);
        check_turn(queue, 0, 100, 110);
        check_turn(queue, 0, 120, 126);
        CHECK(sched_decide(queue, 126).task == &tasks[1]);
        CHECK(settled(queue, 141).task == &tasks[0]);
        check_turn(queue, 0, 141, 147);
        check_turn(queue, 1, 147, 150);
        CHECK_EQUAL(tasks[1].stats.misses, 1);
    }
}

int main(void)
{
    a_late_child_waits_for_its_parents_next_job();
    only_a_release_that_preempts_ends_a_time_slice();
    late_releases_give_the_same_schedule_as_prompt_ones();
    edf_is_interrupted_by_exactly_the_first_earlier_deadline();
    a_phase_outlasts_a_late_start_and_a_sleep();
    a_call_from_another_core_ends_a_block();
    a_lent_rank_keeps_out_the_tasks_below_it();
    responses_are_the_textbook_ones();
    only_edf_can_fill_the_core();
    a_yield_forfeits_the_budget();
    lost_periods_are_counted_and_not_made_up();
    dormant_and_stopped_tasks_never_run();
    a_release_is_the_later_of_the_wake_and_the_periods_end();
    a_wake_brings_back_no_forfeited_budget();
    interrupts_are_masked_until_the_period_is_over();
    a_late_look_does_not_hide_an_earlier_event();
    a_period_has_at_most_two_interrupts();
    a_child_is_released_with_its_parent_who_pays();
    a_price_comes_back_once_and_at_the_next_release();
    a_child_that_starts_again_gets_no_second_budget();
    a_family_polls_and_never_blocks();
    return 0;
}
