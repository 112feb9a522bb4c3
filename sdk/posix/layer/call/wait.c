#include "wait.h"

#include <ringmaster/posix.h>

#include "../../../lib/kernel.h"
#include "../../../lib/ring.h"
#include "../../../lib/ticks.h"
#include "../../../lib/waiting.h"
#include "../core/enclave_limits.h"
#include "../core/read_queue.h"
#include "../core/retry.h"
#include "../core/signal_state.h"
#include "../core/socket_stack.h"
#include "../core/write_queue.h"

/* Reading the clock takes longer than most completions do, so a wait does it rarely. */
#define POLLS_PER_CLOCK_READ 32
#define LOOKS_PER_POLL       16

uint64_t rm_set_timeout(uint64_t nanoseconds)
{
    struct thread *self = calling_thread();
    uint64_t before = self->timeout;

    self->timeout = nanoseconds;
    return before;
}

ALWAYS_INLINE bool poll_completions(void)
{
    bool has_completions = rm_dispatch_collect() > 0;

    if (running_stack)
        has_completions |= running_stack->poll();
    if (retry_needed) {
        retry_needed = false;
        write_queues_retry();
        requests_cancel_abandoned();
        files_close_unused();
    }
    if (has_completions)
        note_io_progress();
    return has_completions;
}

static bool is_cancelled(void)
{
    return this_thread->cancellation && *this_thread->cancellation;
}

static int handle_signals(struct syscall_frame *frame)
{
    take_interrupts();
    if (is_cancelled())
        return -EINTR;
    if (!signals_due())
        return 0;
    if (frame->never_restarts || !signals_all_restart())
        return -EINTR;
    run_signal_handlers();
    return 0;
}

uint64_t spin_limit(void)
{
    return limits()->budget / 4;
}

bool awaits_event(const struct thread *thread)
{
    const struct syscall_frame *frame = thread->syscall;
    const struct file *file = frame->file;

    if (frame->never_restarts)
        return true;
    return file && file->kind != KIND_UNKNOWN && file->kind != KIND_REGULAR && !frame->request &&
           !file->pending_writes && (file_is_local(file) || file->reads);
}

/* To the secure OS, all pthreads are `main`. */
static bool *has_finished(void)
{
    return is_task(this_thread) ? &this_thread->has_finished : &main_thread.has_finished;
}

static void wait_in_kernel(enum rm_syscall call, uint64_t argument)
{
    struct thread *self = this_thread;
    uint64_t progress = *has_finished() ? 0 : RM_STILL_WAITING;

    *has_finished() = false;
    rm_before_waiting();
    admit_tasks();
    rm_syscall(call, (uint64_t[RM_SYSCALL_REGISTERS]){progress, argument});
    exclude_tasks(self);
}

void end_job(bool is_starting)
{
    wait_in_kernel(RM_SYS_YIELD, is_starting ? RM_YIELD_TO_LINUX : 0);
}

void end_job_until(uint64_t until)
{
    uint64_t now = rm_now_ns();
    /* Waking early to submit pending writes must not delay the requested wake-up. */
    bool has_work =
        running_stack || !all_writes_are_done() || files_are_closing() || rm_print_flush();
    bool wakes_early = has_work && until > now && (until - now) / 2 >= limits()->period;

    wait_in_kernel(RM_SYS_WAIT, wakes_early ? 0 : rm_ns_to_ticks(until));
    rm_syscall(RM_SYS_TAKE_EVENTS, (uint64_t[RM_SYSCALL_REGISTERS]){RM_KEEP_INTERRUPTS});
}

void suspend(enum thread_state state, uint64_t until, bool spins)
{
    if (!scheduler) {
        poll_completions();
        if (!spins)
            end_job_until(until);
        return;
    }
    this_thread->state = state;
    this_thread->wake_time = until;
    this_thread->spins = spins;
    scheduler->suspend();
}

/* Lets others have the core, once it looks as if the answer will be a while. */
static int pause_or_time_out(struct syscall_frame *frame, uint64_t wake_time)
{
    uint64_t timeout = frame->timeout ? frame->timeout : this_thread->timeout;
    uint64_t now = rm_now_ns();
    /* A timeout shorter than the budget means that the program wants to stay in this job. */
    bool spins = timeout < limits()->budget || wake_time <= now + spin_limit();

    if (!frame->deadline) {
        frame->deadline = saturating_add(now, timeout);
        *has_finished() |= awaits_event(this_thread);
    }
    if (now >= frame->deadline)
        return frame->timeout ? -EAGAIN : -ETIMEDOUT;
    if (!frame->idle_since)
        frame->idle_since = now;
    if (scheduler) {
        suspend(THREAD_POLLING, smaller(frame->deadline, wake_time), spins);
    } else if (now - frame->idle_since >= spin_limit() && !spins) {
        frame->has_slept = true;
        end_job(!awaits_event(this_thread));
    }
    return 0;
}

/* Otherwise a poll scans many files or calls the secure OS, and 64 could use up a small budget. */
static bool polls_quickly(const struct syscall_frame *frame)
{
    return !scheduler && !frame->never_restarts && rm_ring_is_mapped() &&
           !(frame->file && file_is_local(frame->file));
}

int wait_step(void)
{
    struct syscall_frame *frame = current_syscall;
    uint64_t wake_time = frame->wake_time ? frame->wake_time : RM_NEVER;

    frame->wake_time = 0;
    if (frame->is_nonblocking)
        return frame->polls++ == 0 && poll_completions() ? 0 : -EAGAIN;
    /* Most replies come within a few looks, and are seen soonest with nothing else between those.
     */
    for (unsigned looks = polls_quickly(frame) ? LOOKS_PER_POLL : 0; looks && !rm_ring_ready();)
        looks--;
    if (poll_completions()) {
        frame->idle_since = frame->has_slept = 0;
        /* It may be what this call waits for, and nothing would wake it for that again. */
        wake_time = 0;
    } else if (frame->polls % POLLS_PER_CLOCK_READ == 0 && signals_due()) {
        return handle_signals(frame);
    } else if (!frame->has_slept) {
        rm_dispatch_yield_poller();
    }
    if (++frame->polls % POLLS_PER_CLOCK_READ && polls_quickly(frame))
        return 0;
    unsigned handled = this_thread->signals_handled;
    int status = handle_signals(frame);

    if (status < 0 || handled != this_thread->signals_handled)
        return status;
    return pause_or_time_out(frame, wake_time);
}

void prepare_to_sleep(void)
{
    poll_completions();
    invalidate_blocking_readahead();
    prefetch_idle_sockets();
}

int sleep_on(const volatile void *object, uint64_t until)
{
    struct thread *self = this_thread;
    bool spins = until != RM_NEVER && until <= rm_now_ns() + spin_limit();
    int status = 0;

    *has_finished() = true;
    self->waits_on = object;
    thread_move_to_back(self);
    while (status == 0 && self->waits_on) {
        take_interrupts();
        if (until != RM_NEVER && rm_now_ns() >= until)
            status = -ETIMEDOUT;
        else if (signals_due() || is_cancelled() || signals_pending() & self->awaited_signals)
            status = -EINTR;
        else
            suspend(THREAD_ASLEEP, until, spins);
    }
    self->waits_on = NULL;
    self->holder = NULL;
    return status;
}

int sleep_until(uint64_t until)
{
    prepare_to_sleep();
    return sleep_on(this_thread, until) == -EINTR ? -EINTR : 0;
}

void await_next_period(void)
{
    *has_finished() = true;
    if (!scheduler || is_task(this_thread)) {
        wait_in_kernel(RM_SYS_YIELD, 0);
        return;
    }
    uint64_t release = rm_get_stats().release_ns + limits()->period;

    do
        suspend(THREAD_ASLEEP, release, false);
    while (rm_now_ns() < release);
}
