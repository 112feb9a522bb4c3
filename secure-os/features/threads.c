#include "kernel/kernel.h"

static size_t position(const struct threads *threads, const struct task *task)
{
    return task ? (size_t)(task - threads->queue.tasks) : threads->queue.count;
}

static struct thread_state *running_state(const struct threads *threads)
{
    return &threads->states[position(threads, threads->running)];
}

static void reset_queue(struct run_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++) {
        queue->tasks[i].state = TASK_DORMANT;
        queue->tasks[i].next_release = 0;
    }
    sched_start(queue, 0);
}

int64_t threads_create(void *subject)
{
    struct enclave *enclave = subject;
    struct threads *threads = enclave->threads;
    const uint64_t *x = enclave->context.x;

    if (!threads || x[0] >= threads->queue.count)
        return -RM_EBADF;
    if (threads->started || threads->created & 1UL << x[0])
        return -RM_EBUSY;
    if (!threads->created)
        reset_queue(&threads->queue);
    struct thread_state *state = &threads->states[index_nospec(x[0], threads->queue.count)];

    *state = (struct thread_state){0};
    state->saved.context.pc = x[1];
    state->saved.context.sp = x[2];
    state->saved.context.x[0] = x[3];
    state->saved.context.x[1] = x[4];
    state->saved.context.pstate = preemptible_pstate();
    threads->created |= 1UL << x[0];
    return 0;
}

int64_t threads_start(struct threads *threads)
{
    if (threads->started)
        return -RM_EBUSY;
    if (threads->created != UINT64_MAX >> (64 - threads->queue.count))
        return -RM_ENOENT;
    threads->queue.start = cpu_counter();
    threads->started = threads->must_decide = true;
    return 0;
}

bool threads_can_lock_now(const struct threads *threads, uint64_t lock)
{
    if (!is_on_borrowed_time(threads) || lock >= THREADS_MOST_LOCKS)
        return true;
    return threads->running && !(threads->held & 1U << lock) &&
           (running_state(threads)->ceiling ?: threads->running->rank) <=
               threads->ceilings[index_nospec(lock, THREADS_MOST_LOCKS)];
}

int64_t threads_lock(struct threads *threads, uint64_t lock, uint64_t used)
{
    struct task *task = threads->loaded;
    struct thread_state *state = &threads->states[position(threads, task)];

    if (!task || lock >= THREADS_MOST_LOCKS)
        return -RM_EPERM;
    uint64_t longest =
        threads->longest_holds[position(threads, task)][index_nospec(lock, THREADS_MOST_LOCKS)];

    if (!longest)
        return -RM_EPERM;
    if (state->held)
        return -RM_EDEADLK;
    if (threads->held & 1U << lock)
        return -RM_EBUSY;
    state->held = 1U << lock;
    state->hold_end = task->used + longest;
    threads->held |= state->held;
    /* Otherwise the lender keeps the other users out. A ceiling could block a job twice. */
    if (task == threads->running) {
        state->hold_end += used;
        state->ceiling = threads->ceilings[lock];
        sched_lend_rank(&threads->queue, state->ceiling - 1, task);
    }
    return 0;
}

static void drop_ceiling(struct threads *threads, struct task *task)
{
    struct thread_state *state = &threads->states[position(threads, task)];

    if (state->ceiling)
        sched_lend_rank(&threads->queue, state->ceiling - 1, NULL);
    state->hold_end = state->ceiling = 0;
    if (task != threads->running)
        return;
    /* Such a decision has passed over the tasks below the ceiling. */
    threads->must_decide |= threads->decided_amid_hold;
    threads->decided_amid_hold = false;
}

int64_t threads_unlock(struct threads *threads, uint64_t lock)
{
    struct thread_state *state = &threads->states[position(threads, threads->loaded)];

    if (lock >= THREADS_MOST_LOCKS || state->held != 1U << lock)
        return -RM_EPERM;
    threads->held &= ~state->held;
    state->held = 0;
    if (!state->hold_end)
        return -RM_ETIMEDOUT;
    drop_ceiling(threads, threads->loaded);
    return 0;
}

int64_t threads_lend(struct threads *threads, uint64_t borrower, uint64_t round)
{
    bool is_main = borrower == UINT64_MAX;

    if (!threads->started || (borrower >= threads->queue.count && !is_main))
        return -RM_EINVAL;
    /* Otherwise the holder may have let go since the caller looked, and would recall nothing. */
    if (round == threads->round) {
        running_state(threads)->borrower =
            is_main ? NULL : &threads->queue.tasks[index_nospec(borrower, threads->queue.count)];
        running_state(threads)->lends_before = round + 1;
    }
    return (int64_t)threads->round;
}

void threads_recall(struct threads *threads)
{
    threads->round++;
}

enum outcome threads_put_off_call(struct enclave *enclave)
{
    struct threads *threads = enclave->threads;

    enclave->context.pc -= INSTRUCTION_SIZE;
    /* The lender's job ends unfinished. */
    if (threads->running)
        threads->running->stats.overruns++;
    running_state(threads)->lends_before = 0;
    return OUTCOME_YIELDED;
}

/* The running thread, or the one that it lends its time to. */
static struct task *thread_to_load(const struct enclave *enclave)
{
    const struct threads *threads = enclave->threads;
    bool is_lender = threads->round < running_state(threads)->lends_before;
    struct task *thread = is_lender ? running_state(threads)->borrower : threads->running;

    /* A task's work may be taking back pages that main's stack would grow into. */
    return !thread && enclave->work.active ? threads->worker : thread;
}

static void load_registers(struct enclave *enclave)
{
    struct threads *threads = enclave->threads;
    struct task *thread = thread_to_load(enclave);

    if (thread == threads->loaded)
        return;
    struct registers *old = &threads->states[position(threads, threads->loaded)].saved;
    struct registers *new = &threads->states[position(threads, thread)].saved;

    old->context = enclave->context;
    fp_save(&old->fp);
    threads->loaded = thread;
    enclave->context = new->context;
    fp_load(&new->fp);
}

static void decide(struct enclave *enclave, uint64_t now)
{
    struct threads *threads = enclave->threads;
    struct sched_decision decision = sched_decide_threads(&threads->queue, now);

    threads->next_preemption = decision.until;
    threads->must_decide = false;
    threads->running = decision.task;
    threads->decided_amid_hold = running_state(threads)->hold_end != 0;
    load_registers(enclave);
}

/* When the running thread must be interrupted, if it runs on from `since`. */
static uint64_t next_event(const struct threads *threads, uint64_t since)
{
    const struct task *task = threads->running;
    uint64_t hold_end = running_state(threads)->hold_end;

    if (!task)
        return threads->started ? threads->next_preemption : SCHED_NEVER;
    uint64_t limit = hold_end ? earlier(hold_end, task->allowed) : task->allowed;

    return earlier(threads->next_preemption, since + (limit > task->used ? limit - task->used : 0));
}

static void charge(struct enclave *enclave, uint64_t since, uint64_t now, bool yielded)
{
    struct threads *threads = enclave->threads;
    struct task *task = threads->running;

    if (!task) {
        if (yielded)
            threads->main_rests_until = enclave->task->next_release;
        return;
    }
    uint64_t hold_end = running_state(threads)->hold_end;

    threads->must_decide |= sched_charge_thread(task, now - since, now, yielded);
    if (hold_end && (task->state != TASK_READY || task->used >= hold_end))
        drop_ceiling(threads, task);
}

static void forget(struct threads *threads)
{
    threads->running = threads->loaded = threads->worker = NULL;
    threads->created = threads->held = 0;
    threads->round++;
    threads->started = threads->must_decide = false;
    threads->main_rests_until = 0;
}

void threads_abandon(struct enclave *enclave, const struct task *blamed)
{
    if (blamed != enclave->threads->loaded)
        enclave->context =
            enclave->threads->states[position(enclave->threads, blamed)].saved.context;
    forget(enclave->threads);
}

static bool is_idle(const struct enclave *enclave)
{
    return !enclave->threads->running &&
           enclave->threads->main_rests_until > enclave->task->release;
}

enum outcome threads_dispatch(struct enclave *enclave)
{
    struct threads *threads = enclave->threads;
    struct time_slice *slice = &enclave->core->slice;

    /* Each round ends at a call, a release or a limit, and the last at the slice's expiry. */
    for (uint64_t now = slice->since;; slice->since = now) {
        if (threads->must_decide || (threads->started && now >= threads->next_preemption)) {
            if (now + threads->pass > slice->budget_end)
                return OUTCOME_YIELDED;
            decide(enclave, now);
            slice->since = cpu_counter();
        } else if (thread_to_load(enclave) != threads->loaded) {
            if (now + threads->pass > slice->budget_end)
                return OUTCOME_YIELDED;
            load_registers(enclave);
        }
        uint64_t event = next_event(threads, slice->since);
        uint64_t due = earlier(slice->expiry, event);
        enum outcome outcome = OUTCOME_PREEMPTED;

        if (!is_idle(enclave)) {
            outcome = run_enclave_until(enclave, due);
        } else if (event < slice->budget_end) {
            /* Giving up the budget now would have that task wait longer than the analysis says. */
            cpu_timer_set(due);
            cpu_wait_for_interrupt();
            interrupts_take(enclave->core, due);
        } else {
            return OUTCOME_YIELDED;
        }
        if (outcome == OUTCOME_EXITED || outcome == OUTCOME_FAULTED) {
            forget(threads);
            return outcome;
        }
        now = cpu_counter();
        charge(enclave, slice->since, now,
               outcome == OUTCOME_YIELDED || outcome == OUTCOME_BLOCKED);
        if (now >= slice->expiry)
            return OUTCOME_PREEMPTED;
    }
}
