#include "scheduler.h"

#include <sched.h>

#include "../../lib/guarded_stack.h"
#include "../../lib/kernel.h"
#include "../layer/call/wait.h"
#include "../layer/core/read_queue.h"
#include "../layer/core/timer.h"
#include "../layer/syscalls/scheduling.h"
#include "context.h"
#include "mutex.h"

/* It handles completions, and runs none of the program's code. */
#define IDLE_STACK (2 * RM_PAGE_SIZE)

/* It runs while no pthread is ready, never leaves the library, and is in no list. */
static struct thread idle = {.task = RM_MAIN_THREAD, .depth = 1, .blocked_signals = UINT64_MAX};

static uint64_t slice_end = RM_NEVER;
static bool is_time_lent;

static struct remains {
    volatile int *cleared_at_exit;
    void *stack;
    size_t stack_size;
} remains;

static bool is_ready(const struct thread *thread, const volatile void *unused)
{
    (void)unused;
    return thread->state == THREAD_READY;
}

static bool is_ready_pthread(const struct thread *thread, const volatile void *unused)
{
    return is_ready(thread, unused) && !is_task(thread);
}

static bool has_to_look(const struct thread *thread)
{
    return !is_task(thread) &&
           (thread->state == THREAD_POLLING || thread->state == THREAD_LISTENING);
}

static void move_to_front(struct thread *thread)
{
    thread_unlist(thread);
    thread->next = threads;
    threads = thread;
}

static void wake_due_threads(uint64_t now, bool all_may_look)
{
    for (struct thread *thread = threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread->state != THREAD_READY && thread->wake_time <= now) {
            thread->state = THREAD_READY;
            /* So a loop that sleeps keeps time beside one that computes, as it does on Linux. */
            if (thread->policy == SCHED_OTHER)
                move_to_front(thread);
            else
                thread_move_to_back(thread);
        } else if (all_may_look && has_to_look(thread)) {
            thread->state = THREAD_READY;
        }
    }
}

static void set_preemption(const struct thread *chosen, uint64_t now)
{
    uint64_t first_wake = RM_NEVER;
    bool needs_slices = false;

    FOR_EACH_THREAD(thread)
    {
        /* A task that lends its time can't watch the clock. */
        if (thread->state != THREAD_READY && (!is_task(thread) || thread->holder))
            first_wake = smaller(first_wake, thread->wake_time);
        needs_slices |= has_to_look(thread) ||
                        (thread != chosen && is_ready_pthread(thread, NULL) &&
                         thread->priority == chosen->priority && chosen->policy != SCHED_FIFO);
    }
    slice_end = needs_slices && chosen != &idle ? smaller(slice_end, now + time_slice()) : RM_NEVER;
    timers_set_preemption(chosen == &idle ? RM_NEVER : smaller(first_wake, slice_end));
}

void scheduler_finish_switch(void)
{
    if (remains.stack)
        rm_memory_unmap(remains.stack, remains.stack_size);
    if (remains.cleared_at_exit) {
        *remains.cleared_at_exit = 0;
        threads_wake(remains.cleared_at_exit, 1);
    }
    remains = (struct remains){0};
}

static void switch_to(struct thread *next)
{
    struct thread *self = this_thread;
    uint64_t run_time = enclave_run_time();

    self->run_time += run_time - running_since;
    running_since = run_time;
    this_thread = running_pthread = next;
    rm_library_user = next->id - MAIN_THREAD_ID;
    context_switch(&self->context, next->context);
    scheduler_finish_switch();
}

void scheduler_interrupt(void)
{
    timers_set_preemption(0);
}

/* Each task that has lent its time looks again at what it waits for. */
static void recall_time(void)
{
    if (is_time_lent)
        rm_recall_time();
    is_time_lent = false;
}

static void reschedule(void)
{
    struct thread *self = this_thread;

    must_reschedule = false;
    recall_time();
    if (is_task(self)) {
        scheduler_interrupt();
        return;
    }
    uint64_t now = rm_now_ns();
    bool has_slice_ended = now >= slice_end;

    if (has_slice_ended) {
        slice_end = RM_NEVER;
        if (self != &idle && self->state == THREAD_READY && self->policy != SCHED_FIFO)
            thread_move_to_back(self);
    }
    wake_due_threads(now, has_slice_ended);
    struct thread *next = thread_most_urgent(is_ready_pthread, NULL) ?: &idle;

    set_preemption(next, now);
    if (next != self)
        switch_to(next);
}

/* The holder of the lock that a task waits for gets that task's time. Otherwise its job ends. */
static void suspend_task(struct thread *self)
{
    struct thread *holder = thread_first_holder(self->holder, is_ready, NULL);

    /* Only a pthread can be interrupted, so a task that had the time would ignore the timeout. */
    if (holder && is_task(holder) && self->wake_time != RM_NEVER)
        holder = NULL;
    if (must_reschedule)
        reschedule();
    if (rm_now_ns() >= self->wake_time || (self->spins && !holder)) {
        admit_tasks();
        exclude_tasks(self);
    } else if (holder) {
        move_to_front(self);
        if (!is_task(holder) && (holder != running_pthread || self->wake_time != self->known_wake))
            scheduler_interrupt();
        self->known_wake = self->wake_time;
        is_time_lent = true;
        admit_tasks();
        self->round = rm_lend_time(holder->task, self->round);
        exclude_tasks(self);
    } else {
        end_job(false);
    }
    self->state = THREAD_READY;
}

static void suspend_thread(void)
{
    if (is_task(this_thread))
        suspend_task(this_thread);
    else
        reschedule();
}

struct outlook {
    uint64_t first_wake;
    bool has_pollers, has_started, spins;
};

static struct outlook look_ahead(void)
{
    struct outlook outlook = {.first_wake = RM_NEVER};

    FOR_EACH_THREAD(thread)
    {
        if (is_task(thread))
            continue;
        outlook.first_wake = smaller(outlook.first_wake, thread->wake_time);
        outlook.has_pollers |= thread->state == THREAD_POLLING;
        outlook.has_started |=
            thread->state == THREAD_POLLING ? awaits_event(thread) : thread->wake_time != RM_NEVER;
        outlook.spins |= thread->spins || thread->state == THREAD_READY;
    }
    return outlook;
}

/* As a lone thread does, this spins a while for Linux, and then looks once in each period. */
static void run_idle(void *unused)
{
    unsigned known_progress = io_progress - 1;
    uint64_t idle_since = 0;

    (void)unused;
    for (scheduler_finish_switch();; reschedule()) {
        uint64_t now = rm_now_ns();

        take_interrupts();
        poll_completions();
        prefetch_idle_sockets();
        struct outlook outlook = look_ahead();

        if (known_progress != io_progress)
            idle_since = now;
        known_progress = io_progress;
        if (outlook.spins || outlook.first_wake <= now ||
            (outlook.has_pollers && now - idle_since < spin_limit())) {
            admit_tasks();
            exclude_tasks(&idle);
        } else if (outlook.has_pollers) {
            end_job(!outlook.has_started);
        } else {
            end_job_until(outlook.first_wake);
        }
        wake_due_threads(0, true);
    }
}

void scheduler_unmap_at_exit(void *base, size_t size)
{
    remains.stack = base;
    remains.stack_size = size;
}

static void exit_thread(void)
{
    rm_enter_library();
    struct thread *self = this_thread;

    syscall_unwind((const void *)UINTPTR_MAX);
    mutexes_abandon();
    signals_forget(self);
    thread_unlist(self);
    FOR_EACH_THREAD(thread)
    {
        if (thread->holder == self)
            thread->holder = NULL;
    }
    self->state = THREAD_ASLEEP;
    remains.cleared_at_exit = self->cleared_at_exit;
    /* The secure OS goes on releasing a task, so it keeps its stack, and its jobs are empty. */
    if (is_task(self)) {
        remains.stack = NULL;
        scheduler_finish_switch();
        reschedule();
        admit_tasks();
        for (;;)
            rm_syscall(RM_SYS_YIELD, (uint64_t[RM_SYSCALL_REGISTERS]){0});
    }
    reschedule();
}

int scheduler_start(void)
{
    static const struct scheduler operations = {suspend_thread, reschedule, exit_thread};
    void *guard;

    if (scheduler)
        return 0;
    int status = rm_map_guarded_stack(RM_PAGE_SIZE + IDLE_STACK, &guard);

    if (status < 0)
        return status;
    idle.context = context_create((char *)guard + RM_PAGE_SIZE + IDLE_STACK, run_idle, NULL,
                                  __builtin_thread_pointer());
    scheduler = &operations;
    return 0;
}
