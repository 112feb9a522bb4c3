#include "portable/sched.h"

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t release_from(const struct task *task, uint64_t time)
{
    time = larger(time, task->next_release);
    if (task->phase)
        time += (task->phase + task->period - time % task->period) % task->period;
    return time;
}

/* When its job was released, or when it next needs a look. It may turn out to be too early. */
static uint64_t due_time(const struct task *task)
{
    if (task->state == TASK_WAITING)
        return task->next_release;
    if (task->state == TASK_READY)
        return task->release;
    if (task->state == TASK_BLOCKED)
        return larger(task->next_release, task->listen && !task->listening ? 0 : task->wake);
    /* Pairs with the release that publishes its program. */
    if (task->state == TASK_DORMANT && atomic_load_explicit(&task->woken, memory_order_acquire))
        return release_from(task, task->queue->start);
    return SCHED_NEVER;
}

static void set_leaf(uint64_t *tree, size_t leaf, uint64_t time)
{
    for (size_t node = leaf; node; node /= 2) {
        tree[node] = time;
        time = earlier(time, tree[node ^ 1]);
    }
}

static void set_due(const struct run_queue *queue, size_t rank, uint64_t time)
{
    set_leaf(queue->due, queue->ranks + rank, time);
    if (queue->deadlines)
        set_leaf(queue->deadlines, queue->ranks + rank,
                 larger(time, time + queue->ranked[rank]->deadline));
}

static void requeue(const struct task *task)
{
    set_due(task->queue, task->rank, due_time(task));
}

void sched_start(struct run_queue *queue, uint64_t start)
{
    queue->start = start;
    queue->dormant = 0;
    for (size_t node = 0; node < 2 * queue->ranks; node++) {
        queue->due[node] = SCHED_NEVER;
        if (queue->deadlines)
            queue->deadlines[node] = SCHED_NEVER;
    }
    for (struct task *task = queue->tasks; task != queue->tasks + queue->count; task++) {
        task->queue = queue;
        queue->ranked[task->rank] = task;
        queue->dormant += task->state == TASK_DORMANT;
        requeue(task);
    }
}

static void end_job(struct task *task, uint64_t now)
{
    uint64_t response = now - task->release;

    task->state = TASK_WAITING;
    task->stats.jobs++;
    task->stats.misses += response > task->deadline;
    task->stats.last_response = response;
    task->stats.worst_response = larger(task->stats.worst_response, response);
    task->stats.longest_run = larger(task->stats.longest_run, task->used);
}

static void release_job(struct task *task, uint64_t due, uint64_t now)
{
    /* Periods that passed unseen are lost, not run back to back. */
    uint64_t lost = (now - due) / task->period;

    task->stats.misses += lost;
    task->state = TASK_READY;
    task->release = due + lost * task->period;
    task->next_release = task->release + task->period;
    task->allowed = task->budget - task->donated;
    task->used = 0;
}

static void end_sleep(struct task *task, uint64_t time)
{
    if (task->listening)
        task->listen(task, false);
    task->listening = false;
    task->state = TASK_WAITING;
    task->next_release = release_from(task, time);
}

static void release_if_due(struct task *task, uint64_t now)
{
    if (task->state == TASK_DORMANT) {
        task->queue->dormant--;
        end_sleep(task, task->queue->start);
    } else if (task->state == TASK_BLOCKED && now >= task->next_release) {
        /* Even if its timeout has passed meanwhile, since an event may have come before that. */
        if (task->wake > task->next_release && !task->listening && task->listen) {
            task->listening = true;
            task->wake = task->listen(task, true) ? 0 : task->wake;
        }
        if (task->wake <= now)
            end_sleep(task, task->wake);
    }
    if (task->state == TASK_BLOCKED || now < task->next_release)
        return;
    /* Only an overloaded core gets here with work left. It is late even if `now` is on time. */
    if (task->state == TASK_READY)
        end_job(task, larger(now, task->release + task->deadline + 1));
    if (!task->parent || task->parent->release >= task->next_release)
        release_job(task, task->parent ? task->parent->release : task->next_release, now);
    else
        task->next_release = task->parent->next_release;
}

/* What another core has written. One task in each decision keeps that short. */
static void read_news(struct run_queue *queue, uint64_t now)
{
    if (!queue->unseen) {
        queue->has_news = false;
        queue->unseen = queue->count;
    }
    struct task *task = &queue->tasks[--queue->unseen];

    if (task->state == TASK_DORMANT && task->woken) {
        queue->start = now;
        requeue(task);
    } else if (task->called) {
        sched_wake(task, now);
    }
}

/* These two need a job to be due. `until` is the first time of any task that outranks it. */
static struct sched_decision highest_priority(const struct run_queue *queue, uint64_t now)
{
    uint64_t until = SCHED_NEVER;
    size_t node = 1;

    while (node < queue->ranks) {
        node *= 2;
        if (queue->due[node] > now)
            until = earlier(until, queue->due[node++]);
    }
    return (struct sched_decision){queue->ranked[node - queue->ranks], until};
}

/* Ranks follow relative deadlines, so a job whose deadline is out of rank was due out of rank. */
static struct sched_decision earliest_deadline(const struct run_queue *queue, uint64_t now)
{
    const uint64_t *due = queue->due, *deadlines = queue->deadlines;
    size_t node = 1, best = 0;

    /* From the first rank that is due onwards, the earliest deadline is of a job that is due. */
    while (node < queue->ranks) {
        node *= 2;
        if (due[node] > now)
            node++;
        else if (deadlines[node + 1] <= deadlines[best])
            best = node + 1;
    }
    best = deadlines[node] <= deadlines[best] ? node : best;
    uint64_t deadline = deadlines[best], until = SCHED_NEVER;

    while (best < queue->ranks)
        best = 2 * best + (deadlines[2 * best] != deadline);
    /* Up to the last rank with an earlier deadline, the first release is one that preempts. */
    for (node = 1; deadlines[1] < deadline && node < queue->ranks;) {
        node = 2 * node + (deadlines[2 * node + 1] < deadline);
        until = earlier(until, node % 2 ? due[node - 1] : SCHED_NEVER);
    }
    until = deadlines[1] < deadline ? earlier(until, due[node]) : until;
    return (struct sched_decision){queue->ranked[best - queue->ranks], until};
}

static struct sched_decision decide(struct run_queue *queue, uint64_t now)
{
    if (queue->due[1] > now)
        return (struct sched_decision){NULL, queue->unseen ? now : queue->due[1]};
    bool is_edf = queue->policy == SCHED_EARLIEST_DEADLINE;
    struct sched_decision best =
        is_edf ? earliest_deadline(queue, now) : highest_priority(queue, now);
    struct task *task = best.task;

    release_if_due(task, now);
    if (task->state != TASK_READY || task->release != queue->due[queue->ranks + task->rank]) {
        requeue(task);
        if (task->state != TASK_READY || is_edf)
            return (struct sched_decision){NULL, now};
    }
    return (struct sched_decision){task, earlier(best.until, task->next_release)};
}

__attribute__((flatten)) struct sched_decision sched_decide(struct run_queue *queue, uint64_t now)
{
    if (queue->unseen || queue->has_news)
        read_news(queue, now);
    return decide(queue, now);
}

__attribute__((flatten)) struct sched_decision sched_decide_threads(struct run_queue *queue,
                                                                    uint64_t now)
{
    return decide(queue, now);
}

uint64_t sched_expiry(struct sched_decision decision, uint64_t start)
{
    if (!decision.task)
        return decision.until;
    return earlier(decision.until, start + decision.task->allowed - decision.task->used);
}

static bool charge(struct task *task, uint64_t time, uint64_t end, bool yielded)
{
    task->used += time;
    bool overran = !yielded && task->used >= task->allowed;

    task->stats.overruns += overran;
    if (yielded || overran) {
        end_job(task, end);
        requeue(task);
    }
    return overran;
}

__attribute__((flatten)) bool sched_charge(struct task *task, uint64_t start, uint64_t end,
                                           bool yielded)
{
    return charge(task, end - start, end, yielded);
}

bool sched_charge_thread(struct task *task, uint64_t time, uint64_t now, bool yielded)
{
    return charge(task, time, now, yielded) || yielded;
}

void sched_block(struct task *task, uint64_t wake)
{
    /* A family, or a task with a phase, is released every period, and so polls. */
    if (task->parent || task->donated || task->phase || task->called)
        return;
    task->state = TASK_BLOCKED;
    task->wake = wake;
    requeue(task);
}

void sched_wake(struct task *task, uint64_t now)
{
    if (task->state != TASK_BLOCKED)
        return;
    end_sleep(task, !task->listening && task->listen ? 0 : earlier(task->wake, now));
    requeue(task);
}

void sched_make_dormant(struct task *task)
{
    task->state = TASK_DORMANT;
    task->queue->dormant++;
    set_due(task->queue, task->rank, SCHED_NEVER);
}

void sched_lend_rank(struct run_queue *queue, size_t rank, struct task *task)
{
    queue->ranked[rank] = task;
    set_leaf(queue->due, queue->ranks + rank, task ? 0 : SCHED_NEVER);
}

void sched_start_child(struct task *child)
{
    child->state = TASK_WAITING;
    child->next_release = child->parent->next_release;
    child->parent->donated += child->price;
    requeue(child);
}

void sched_stop(struct task *task)
{
    if (task->parent && task->state != TASK_STOPPED)
        task->parent->donated -= task->price;
    task->state = TASK_STOPPED;
    requeue(task);
}
