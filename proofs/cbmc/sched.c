/*
 * The invariant at the head of portable/sched.h. The runner defines TASKS, and CHILDREN: how many
 * of the tasks after the first are its children. Times have TIME_BITS bits, and periods and budgets
 * SPAN_BITS. With PERIOD, task i has the period PERIOD << i, which spares CBMC a real division.
 * Tasks have phases only if that is a power of two.
 */
#include "proof.h"

#include "portable/sched.c"

#define TIME_LIMIT (1ULL << TIME_BITS)
#define SPAN_LIMIT (1ULL << SPAN_BITS)

#if defined(PERIOD) && (PERIOD & (PERIOD - 1)) == 0
#define PHASES 1
#else
#define PHASES 0
#endif
#define RANKS (TASKS > 2 ? 4 : TASKS)

static struct task tasks[TASKS], *ranked[RANKS];
static uint64_t due_times[2 * RANKS], deadlines[2 * RANKS];
static struct run_queue queue;
static bool is_unmasked[TASKS], was_raised[TASKS];
static uint64_t now;

static bool listen(struct task *task, bool on)
{
    is_unmasked[task - tasks] = on;
    was_raised[task - tasks] |= on && any_bool();
    return on && was_raised[task - tasks];
}

static bool is_child(size_t index)
{
    return index >= 1 && index <= CHILDREN;
}

static uint64_t price_of_children(bool only_started)
{
    uint64_t sum = 0;

    for (size_t i = 1; i <= CHILDREN; i++)
        sum += only_started && tasks[i].state == TASK_STOPPED ? 0 : tasks[i].price;
    return sum;
}

/* What the composer guarantees, and no call changes. */
static void configure(size_t index)
{
    struct task *task = &tasks[index];

#ifdef PERIOD
    task->period = (uint64_t)PERIOD << (is_child(index) ? 0 : index);
#else
    task->period = is_child(index) ? tasks[0].period : nondet_u64() % SPAN_LIMIT;
#endif
    task->budget = nondet_u64() % SPAN_LIMIT;
    task->deadline = is_child(index) ? tasks[0].deadline : nondet_u64() % SPAN_LIMIT;
    task->price = is_child(index) ? nondet_u64() % SPAN_LIMIT : 0;
    task->release = nondet_u64() % TIME_LIMIT;
    task->next_release = nondet_u64() % (2 * TIME_LIMIT);
    task->allowed = nondet_u64() % SPAN_LIMIT;
    task->parent = is_child(index) ? &tasks[0] : NULL;
    task->wake = any_bool() ? SCHED_NEVER : nondet_u64() % TIME_LIMIT;
    task->listen = any_bool() ? listen : NULL;
    task->phase = is_child(index) || !PHASES ? 0 : nondet_u64() % SPAN_LIMIT;
    task->rank = (uint32_t)index;
    task->queue = &queue;
    ranked[index] = task;
    ASSUME(task->phase <= task->period);
    ASSUME(!queue.deadlines || index == 0 || task->deadline >= tasks[index - 1].deadline);
    ASSUME(task->period > 0 && task->budget > 0);
    ASSUME(IMPLIES(is_child(index), task->budget <= task->price));
}

static bool child_keeps_step(const struct task *child)
{
    const struct task *parent = &tasks[0];

    if (child->state == TASK_STOPPED)
        return true;
    if (parent->state != TASK_READY && parent->state != TASK_WAITING)
        return false;
    /* It is released after its parent, and so may be behind. */
    return parent->release <= now && parent->next_release == parent->release + parent->period &&
           (child->next_release == parent->next_release ||
            child->next_release <= parent->release) &&
           (child->state == TASK_WAITING ||
            (child->state == TASK_READY && child->next_release == child->release + child->period));
}

static bool keeps_its_period(const struct task *task)
{
    if (task->state == TASK_DORMANT || task->state == TASK_STOPPED || task->state == TASK_WAITING)
        return true;
    return task->release <= now && task->next_release == task->release + task->period;
}

/* Another core's news may not have been read yet. */
static bool is_queued(const struct task *task)
{
    uint64_t queued = due_times[RANKS + task->rank];

    return queued == due_time(task) || (task->state == TASK_DORMANT && queued == SCHED_NEVER);
}

static bool has_earliest_times(const uint64_t *tree)
{
    bool holds = true;

    for (size_t node = 1; node < RANKS; node++)
        holds &= tree[node] == earlier(tree[2 * node], tree[2 * node + 1]);
    for (size_t rank = TASKS; rank < RANKS; rank++)
        holds &= tree[RANKS + rank] == SCHED_NEVER;
    return holds;
}

static bool is_a_tournament(void)
{
    bool holds = deadlines[0] == SCHED_NEVER && has_earliest_times(deadlines);

    for (size_t i = 0; i < TASKS; i++) {
        uint64_t due = due_times[RANKS + i], deadline = tasks[i].deadline;

        holds &= deadlines[RANKS + i] == (due > SCHED_NEVER - deadline ? due : due + deadline);
    }
    return has_earliest_times(due_times) && (holds || !queue.deadlines);
}

static bool invariant(size_t index)
{
    const struct task *task = &tasks[index];

    return (unsigned)task->state <= TASK_STOPPED && is_queued(task) &&
           (is_child(index) ? child_keeps_step(task) : keeps_its_period(task)) &&
           IMPLIES(task->state == TASK_READY,
                   task->used < task->allowed && task->allowed <= task->budget) &&
           task->donated == (index == 0 ? price_of_children(true) : 0) &&
           task->listening == is_unmasked[index] &&
           IMPLIES(task->listening,
                   task->state == TASK_BLOCKED && task->listen && task->next_release <= now);
}

static void configure_all(void)
{
    SCRAMBLE(tasks);
    SCRAMBLE(due_times);
    SCRAMBLE(deadlines);
    now = nondet_u64() % TIME_LIMIT;
    queue = (struct run_queue){any_bool() ? SCHED_FIXED_PRIORITY : SCHED_EARLIEST_DEADLINE,
                               tasks,
                               TASKS,
                               RANKS,
                               ranked,
                               due_times,
                               .start = nondet_u64() % TIME_LIMIT};
    queue.deadlines = queue.policy == SCHED_FIXED_PRIORITY ? NULL : deadlines;
    for (size_t i = 0; i < TASKS; i++) {
        configure(i);
        tasks[i].woken = any_bool();
        tasks[i].called = any_bool();
        tasks[i].listening = is_unmasked[i] = any_bool();
    }
    ASSUME(price_of_children(false) < tasks[0].budget);
}

static void check_invariant(void)
{
    for (size_t i = 0; i < TASKS; i++)
        PROVE(invariant(i), "the invariant holds");
    PROVE(is_a_tournament(), "each node has the earliest time below it");
}

static void let_time_pass(void)
{
    uint64_t later = nondet_u64() % TIME_LIMIT;

    ASSUME(later >= now);
    now = later;
}

/* The invariant survives the passing of time, so `now` stands for the time of the next call. */
static void start_anywhere(struct task before[TASKS])
{
    configure_all();
    ASSUME(is_a_tournament());
    for (size_t i = 0; i < TASKS; i++) {
        ASSUME(invariant(i));
        before[i] = tasks[i];
    }
}

static bool has_same_job(const struct task *task, const struct task *old)
{
    return task->release == old->release && task->next_release == old->next_release &&
           task->allowed == old->allowed && task->used == old->used && task->state == old->state;
}

static bool is_released(const struct task *task, const struct task *old)
{
    return task->state == TASK_READY && !has_same_job(task, old);
}

static void check_release(size_t index, const struct task *old)
{
    const struct task *task = &tasks[index];
    uint64_t due = old->next_release;

    if (old->state == TASK_BLOCKED && !was_raised[index])
        due = larger(due, old->wake);
    PROVE(task->next_release >= old->next_release, "releases are at least a period apart");
    if (!is_released(task, old))
        return;
    PROVE(old->state != TASK_STOPPED && IMPLIES(old->state == TASK_DORMANT, old->woken),
          "a stopped or dormant task is not released");
    PROVE(task->used == 0 && task->allowed == task->budget - task->donated,
          "a family shares its parent's budget");
    PROVE(task->release >= due && task->release <= now, "no job is released before it is due");
    PROVE(now - task->release < task->period, "lost periods are not made up");
    if (is_child(index))
        PROVE(task->release == tasks[0].release, "a child is released with its parent");
    else if (old->state == TASK_WAITING || (old->state == TASK_BLOCKED && !task->phase))
        PROVE(IMPLIES(now - due < task->period, task->release == due), "releases do not drift");
    else if (old->state == TASK_DORMANT && task->phase)
        PROVE(task->release % task->period == task->phase % task->period, "a phase is kept");
}

/* By the times that are queued. */
static bool outranks(size_t one, size_t other)
{
    if (queue.policy == SCHED_FIXED_PRIORITY)
        return one < other;
    return due_times[RANKS + one] + tasks[one].deadline <
           due_times[RANKS + other] + tasks[other].deadline;
}

static void check_choice(size_t chosen, uint64_t until)
{
    uint64_t start = nondet_u64() % TIME_LIMIT;
    struct task *task = &tasks[chosen];
    uint64_t expiry = sched_expiry((struct sched_decision){task, until}, start);
    bool preempts = false;

    PROVE(due_times[RANKS + chosen] <= now, "only a job that is due runs");
    for (size_t i = 0; i < TASKS; i++) {
        if (due_times[RANKS + i] == SCHED_NEVER || !outranks(i, chosen))
            continue;
        PROVE(due_times[RANKS + i] > now, "the most urgent job that is due runs");
        PROVE(expiry <= due_times[RANKS + i], "the timer is set for a more urgent release");
        preempts |= until == due_times[RANKS + i];
    }
    PROVE(until == SCHED_NEVER || preempts, "it is set for no other release");
    PROVE(expiry <= start + task->allowed - task->used, "a time slice ends with the budget");
}

/* A pointer to an unknown task would cost CBMC far more, so the two halves of a decision are apart.
 */
void prove_choice(void)
{
    configure_all();
    ASSUME(is_a_tournament() && due_times[1] <= now);
    for (size_t i = 0; i < TASKS; i++)
        ASSUME(due_times[RANKS + i] == SCHED_NEVER || due_times[RANKS + i] < 2 * TIME_LIMIT);
    struct sched_decision decision = queue.policy == SCHED_FIXED_PRIORITY
                                         ? highest_priority(&queue, now)
                                         : earliest_deadline(&queue, now);

    POSSIBLE(decision.task == &tasks[TASKS - 1] && due_times[RANKS] <= now,
             "the last task outranks the first");
    for (size_t i = 0; i < TASKS; i++) {
        if (decision.task == &tasks[i]) {
            check_choice(i, decision.until);
            return;
        }
    }
    PROVE(false, "the choice is one of the core's tasks");
}

/* What a decision does with the task that it has chosen. With one task, it is the whole of it. */
static void choose(size_t index, const struct task *old)
{
    struct task *task = &tasks[index];

    ASSUME(due_times[RANKS + index] <= now);
    /* Only on an overloaded core is a child chosen while its parent's release is due. */
    ASSUME(!is_child(index) || now < tasks[0].next_release);
    if (TASKS == 1) {
        queue.policy = SCHED_FIXED_PRIORITY;
        struct sched_decision decision = decide(&queue, now);

        PROVE(decision.task ? task->state == TASK_READY : decision.until == now,
              "only a ready task runs");
    } else {
        release_if_due(task, now);
        requeue(task);
    }
    PROVE(IMPLIES(task->state == TASK_READY && !is_child(index), now < task->next_release),
          "a late job is dropped");
    PROVE(IMPLIES(task->state != TASK_READY || now >= task->next_release,
                  !has_same_job(task, old) || task->listening != old->listening ||
                      (is_child(index) && task->state == TASK_WAITING &&
                       task->next_release == tasks[0].next_release)),
          "it decides again only after a change");
}

void prove_releases(void)
{
    struct task before[TASKS];

    start_anywhere(before);
    for (size_t i = 0; i < TASKS; i++) {
        if (any_bool()) {
            choose(i, &before[i]);
            break;
        }
    }
    check_invariant();
    for (size_t i = 0; i < TASKS; i++)
        check_release(i, &before[i]);
    POSSIBLE(was_raised[0] && tasks[0].release > before[0].next_release,
             "an interrupt releases a job, after a lost period");
    POSSIBLE(before[CHILDREN].state == TASK_WAITING && tasks[CHILDREN].state == TASK_READY,
             "the family's last member is released");
}

static void check_charge(struct task *task)
{
    uint64_t start = now;
    uint64_t used = task->used;
    bool yielded = any_bool();
    bool is_thread = any_bool();

    let_time_pass();
    bool result = is_thread ? sched_charge_thread(task, now - start, now, yielded)
                            : sched_charge(task, start, now, yielded);
    bool is_spent = task->used >= task->allowed;

    PROVE(task->used == used + (now - start), "all of a time slice is charged");
    PROVE(task->state == (yielded || is_spent ? TASK_WAITING : TASK_READY),
          "a job ends when it yields or has spent its budget");
    PROVE(result == (is_thread ? yielded || is_spent : is_spent && !yielded),
          "an overrun is reported");
    if (yielded && any_bool())
        sched_block(task, nondet_u64());
}

/* As enclave_terminate does. Only the task that has just run can end, or a child. */
static void stop_with_children(struct task *task)
{
    for (size_t i = 1; task == &tasks[0] && i <= CHILDREN; i++)
        sched_stop(&tasks[i]);
    sched_stop(task);
}

static void call_for(struct task *task)
{
    switch (nondet_int()) {
    case 0:
        ASSUME(task->state == TASK_READY);
        check_charge(task);
        POSSIBLE(task->state == TASK_BLOCKED, "a task blocks");
        break;
    case 1:
        sched_wake(task, now);
        break;
    case 2:
        ASSUME(task->parent && task->state == TASK_STOPPED && tasks[0].state == TASK_READY);
        sched_start_child(task);
        POSSIBLE(tasks[0].donated == price_of_children(false), "every child is started");
        break;
    case 3:
        ASSUME(task->parent || task->state == TASK_READY || task->state == TASK_WAITING);
        stop_with_children(task);
        POSSIBLE(!task->parent, "a parent stops");
        break;
    default:
        task->woken = true;
        let_time_pass();
    }
}

/* The induction's base: the state that the composer renders. */
void prove_boot(void)
{
    configure_all();
    for (size_t i = 0; i < TASKS; i++) {
        tasks[i].state = is_child(i) ? TASK_STOPPED : TASK_DORMANT;
        tasks[i].listening = is_unmasked[i] = false;
        tasks[i].donated = 0;
    }
    sched_start(&queue, now);
    check_invariant();
    POSSIBLE(due_times[1] == now, "a task is due at the start");
}

void prove_other_calls(void)
{
    struct task before[TASKS];

    start_anywhere(before);
    for (size_t i = 0; i < TASKS; i++) {
        if (any_bool()) {
            call_for(&tasks[i]);
            break;
        }
    }
    check_invariant();
    for (size_t i = 0; i < TASKS; i++)
        PROVE(tasks[i].release == before[i].release && tasks[i].allowed == before[i].allowed &&
                  tasks[i].used >= before[i].used &&
                  (is_child(i) || tasks[i].next_release >= before[i].next_release) &&
                  IMPLIES(tasks[i].state == TASK_READY, before[i].state == TASK_READY),
              "only a decision releases a job or gives it time");
}
