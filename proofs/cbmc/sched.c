/*
 * The invariant at the head of portable/sched.h. The runner defines TASKS, and CHILDREN: how many
 * of the tasks after the first are its children. Times have TIME_BITS bits, and periods and budgets
 * SPAN_BITS. With PERIOD, task i has the period PERIOD << i, which spares CBMC a real division.
 */
#include "proof.h"

#include "portable/sched.c"

#define TIME_LIMIT (1ULL << TIME_BITS)
#define SPAN_LIMIT (1ULL << SPAN_BITS)

static struct task tasks[TASKS];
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
    task->listen = any_bool() ? listen : NULL;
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
    if (child->state == TASK_WAITING && child->next_release == parent->release + 1)
        return true; /* it has been started in this period */
    return (child->state == TASK_READY || child->state == TASK_WAITING) &&
           child->release == parent->release && child->next_release == parent->next_release;
}

static bool keeps_its_period(const struct task *task)
{
    return task->state == TASK_DORMANT || task->state == TASK_STOPPED ||
           (task->release <= now && task->next_release == task->release + task->period);
}

static bool invariant(size_t index)
{
    const struct task *task = &tasks[index];

    return (unsigned)task->state <= TASK_STOPPED &&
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
    now = nondet_u64() % TIME_LIMIT;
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

/* The earliest time at which a task that is no child has a job due, if no interrupt comes. */
static uint64_t due_time(const struct task *task)
{
    if (task->state == TASK_STOPPED || (task->state == TASK_DORMANT && !task->woken))
        return SCHED_NEVER;
    /* An update's first job comes a period after the last of the program before it. */
    if (task->state == TASK_DORMANT)
        return task->next_release > now ? task->next_release : now;
    uint64_t wake =
        task->called && task->next_release <= now ? earlier(task->wake, now) : task->wake;

    return task->state == TASK_BLOCKED && wake > task->next_release ? wake : task->next_release;
}

static void check_release(size_t index, const struct task *old, struct sched_decision decision)
{
    const struct task *task = &tasks[index];
    uint64_t due = was_raised[index] ? old->next_release : due_time(old);

    if (due > now) {
        PROVE(has_same_job(task, old), "no job is released or refilled before it is due");
    } else {
        PROVE(task->state == TASK_READY && task->used == 0, "a job that is due is released");
        PROVE(old->state == TASK_DORMANT || task->release >= old->release + task->period,
              "releases are at least a period apart");
        PROVE(task->release >= due && now - task->release < task->period,
              "a release is in the latest period, and lost ones are not made up");
        PROVE(IMPLIES(now - due < task->period, task->release == due), "releases do not drift");
    }
    PROVE(decision.next_release <= due_time(task), "the timer is set for the next release");
    PROVE(IMPLIES(task->state == TASK_BLOCKED && task->listen && !task->listening,
                  decision.next_release <= task->next_release),
          "the timer is set for unmasking an interrupt");
    PROVE(IMPLIES(task->state == TASK_DORMANT, decision.has_dormant), "a dormant task is polled");
}

static void check_family(const struct task before[TASKS])
{
    bool is_new_job = !has_same_job(&tasks[0], &before[0]);
    uint64_t total = tasks[0].allowed;

    for (size_t i = 1; i <= CHILDREN; i++) {
        const struct task *child = &tasks[i];

        if (is_new_job && before[i].state != TASK_STOPPED) {
            PROVE(child->state == TASK_READY && child->release == tasks[0].release &&
                      child->allowed <= child->price,
                  "a started child is released with its parent");
            total += child->price;
        } else {
            PROVE(has_same_job(child, &before[i]), "a child is released at no other time");
        }
    }
    PROVE(IMPLIES(is_new_job, total == tasks[0].budget), "a family shares its parent's budget");
}

static bool outranks(enum sched_policy policy, const struct task *one, const struct task *other)
{
    if (policy == SCHED_FIXED_PRIORITY)
        return one->priority > other->priority;
    return one->release + one->deadline < other->release + other->deadline;
}

static void check_turn(enum sched_policy policy, struct task *chosen, uint64_t next_release)
{
    uint64_t start = nondet_u64() % TIME_LIMIT;
    uint64_t expiry = sched_expiry((struct sched_decision){chosen, next_release, false}, start);

    for (size_t i = 0; i < TASKS; i++)
        PROVE(IMPLIES(tasks[i].state == TASK_READY, chosen && !outranks(policy, &tasks[i], chosen)),
              "the most urgent ready task runs");
    PROVE(IMPLIES(chosen, chosen->state == TASK_READY), "only a ready task runs");
    PROVE(expiry <= next_release, "a time slice ends at the next release");
    PROVE(IMPLIES(chosen, expiry <= start + chosen->allowed - chosen->used),
          "a time slice ends with the budget");
}

/* Case by case, as a pointer to an unknown task would cost CBMC far more. */
static void check_choice(enum sched_policy policy, struct sched_decision decision)
{
    for (size_t i = 0; i < TASKS; i++) {
        if (decision.task == &tasks[i]) {
            check_turn(policy, &tasks[i], decision.next_release);
            return;
        }
    }
    PROVE(!decision.task, "the choice is one of the core's tasks");
    check_turn(policy, NULL, decision.next_release);
}

static struct sched_decision decide_anyhow(enum sched_policy policy)
{
    struct run_queue queue = {policy, tasks, TASKS};

    return sched_decide(&queue, now);
}

void prove_choice(void)
{
    struct task before[TASKS];
    enum sched_policy policy = any_bool() ? SCHED_FIXED_PRIORITY : SCHED_EARLIEST_DEADLINE;

    start_anywhere(before);
    struct sched_decision decision = decide_anyhow(policy);

    check_choice(policy, decision);
    POSSIBLE(decision.task == &tasks[TASKS - 1] && tasks[0].state == TASK_READY,
             "the last task outranks the first");
}

void prove_releases(void)
{
    struct task before[TASKS];

    start_anywhere(before);
    struct sched_decision decision =
        decide_anyhow(any_bool() ? SCHED_FIXED_PRIORITY : SCHED_EARLIEST_DEADLINE);

    check_invariant();
    for (size_t i = 0; i < TASKS; i++)
        if (!is_child(i))
            check_release(i, &before[i], decision);
    check_family(before);
    PROVE(decision.next_release > now, "the next look is in the future");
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
static void check_boot(void)
{
    configure_all();
    for (size_t i = 0; i < TASKS; i++) {
        tasks[i].state = is_child(i) ? TASK_STOPPED : TASK_DORMANT;
        tasks[i].listening = is_unmasked[i] = false;
        tasks[i].donated = 0;
    }
    check_invariant();
}

void prove_other_calls(void)
{
    struct task before[TASKS];

    check_boot();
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
                  IMPLIES(tasks[i].state == TASK_READY, before[i].state == TASK_READY),
              "only a decision releases a job or gives it time");
}
