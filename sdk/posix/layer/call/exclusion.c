#include "exclusion.h"

#include <fenv.h>

#include "../../../lib/kernel.h"
#include "../core/timer.h"

/* No signal has this number, so its bit stands for the alarm. */
#define ALARM 0

/* The secure OS enters the first, which saves the registers and calls the second. */
void rm_signal_entry(void);
void rm_signal_dispatch(int signal);

int rm_library_user;
void (*call_on_signal_stack)(void (*function)(void *), void *argument, void *top);

/* This has a bit for each signal of the secure OS's that has yet to be acted on. */
static volatile uint32_t interrupts;
static const struct thread *last_thread;

void signals_init(void)
{
    rm_syscall(RM_SYS_SIGNAL_ENTRY, (uint64_t[RM_SYSCALL_REGISTERS]){(uintptr_t)rm_signal_entry});
}

void stop_other_threads(void)
{
    last_thread = this_thread;
    scheduler = NULL;
    must_reschedule = false;
}

void admit_tasks(void)
{
    if (task_support && !last_thread)
        task_support->unlock();
}

void exclude_tasks(struct thread *self)
{
    if (task_support && self != last_thread) {
        task_support->lock(self->task);
        this_thread = self;
        rm_library_user = self->id - MAIN_THREAD_ID;
    }
}

static inline void acquire(struct thread *self, unsigned depth)
{
    self->depth = depth;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    exclude_tasks(self);
}

static inline void release(struct thread *self)
{
    admit_tasks();
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self->depth = 0;
}

void take_interrupts(void)
{
    if (!interrupts || is_task(this_thread))
        return;
    uint32_t taken = __atomic_exchange_n(&interrupts, 0, __ATOMIC_SEQ_CST);

    for (uint32_t left = taken & ~(1U << ALARM); left; left &= left - 1) {
        signals_from_outside++;
        signals_send(NULL, &(struct signal_cause){.signal = __builtin_ctz(left), .code = SI_USER});
    }
    if (taken & 1U << ALARM)
        timers_expire();
}

/* Does what was put off while this thread was inside. */
static void catch_up(void)
{
    for (;;) {
        take_interrupts();
        if (must_reschedule)
            scheduler->reschedule();
        else if (signals_due())
            run_signal_handlers();
        else
            return;
    }
}

/* Returns whether an interrupt came too late for catch_up, and too early to act by itself. */
static inline bool has_missed_interrupt(const struct thread *self)
{
    return interrupts && !is_task(self);
}

void rm_enter_library(void)
{
    struct thread *self = calling_thread();

    if (self->depth)
        self->depth++;
    else
        acquire(self, 1);
}

void rm_leave_library(void)
{
    struct thread *self = this_thread;

    if (self->depth > 1) {
        self->depth--;
        return;
    }
    for (;; acquire(self, 1)) {
        if (interrupts || must_reschedule || signals_due())
            catch_up();
        release(self);
        if (!has_missed_interrupt(self))
            return;
    }
}

void rm_seize_library(void)
{
    scheduler = NULL;
    task_support = NULL;
    this_thread = running_pthread = &main_thread;
    main_thread.depth = 1;
}

void rm_signal_dispatch(int signal)
{
    struct thread *self = running_pthread;
    /* A task may have moved the alarm since it went off, but an enclave with tasks has no parent.
     */
    bool is_alarm = signal == SIGALRM && (task_support || timers_claim_alarm());

    __atomic_fetch_or(&interrupts, 1U << (is_alarm ? ALARM : signal), __ATOMIC_SEQ_CST);
    if (self->depth)
        return;
    acquire(self, 1);
    do {
        uint64_t x[RM_SYSCALL_REGISTERS] = {0};

        /* Another thread may run from here on, or a handler may leave by a jump. */
        rm_syscall(RM_SYS_SIGNAL_LEAVE, x);
        catch_up();
        rm_syscall(RM_SYS_SIGNAL_REENTER, (uint64_t[RM_SYSCALL_REGISTERS]){x[1], x[2], x[3]});
    } while (interrupts);
    release(self);
}

struct delivery {
    struct signal_action action;
    siginfo_t information;
};

static void call_handler(void *argument)
{
    struct delivery *delivery = argument;
    void (*handler)(int) = delivery->action.handler;
    int signal = delivery->information.si_signo;

    if (delivery->action.flags & SA_SIGINFO)
        ((void (*)(int, siginfo_t *, void *))(void *)handler)(signal, &delivery->information, NULL);
    else
        handler(signal);
}

bool is_on_signal_stack(const struct thread *thread)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    return here - (uintptr_t)thread->signal_stack.ss_sp < thread->signal_stack.ss_size;
}

static void call_handler_outside(struct thread *self, struct delivery *delivery)
{
    const volatile int *cancellation = self->cancellation;
    const stack_t *stack = &self->signal_stack;
    unsigned depth = self->depth;
    fenv_t floating_point;

    self->cancellation = NULL;
    fegetenv(&floating_point);
    /* Unlike rm_leave_library, this leaves the signals that are due until the handler returns. */
    for (release(self); has_missed_interrupt(self); release(self)) {
        acquire(self, 1);
        take_interrupts();
        if (must_reschedule)
            scheduler->reschedule();
    }
    if (delivery->action.flags & SA_ONSTACK && stack->ss_size && !is_on_signal_stack(self))
        call_on_signal_stack(call_handler, delivery, (char *)stack->ss_sp + stack->ss_size);
    else
        call_handler(delivery);
    acquire(self, depth);
    fesetenv(&floating_point);
    self->cancellation = cancellation;
}

void run_signal_handlers(void)
{
    struct thread *self = this_thread;

    for (uint64_t due; (due = signals_due());) {
        uint64_t before = self->blocked_signals;
        struct delivery delivery;
        struct signal_action *action = &delivery.action;

        signals_take(due, &delivery.information);
        int signal = delivery.information.si_signo;

        if (signal_is_ignored(signal))
            continue;
        signals_set_action(signal, NULL, action);
        if (action->handler == SIG_DFL)
            signals_default_action(signal);
        if (action->flags & SA_RESETHAND)
            signals_set_action(signal, &(struct signal_action){.handler = SIG_DFL}, NULL);
        self->blocked_signals |=
            (action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal))) & ~UNBLOCKABLE;
        self->signals_handled++;
        call_handler_outside(self, &delivery);
        self->blocked_signals = before;
    }
}
