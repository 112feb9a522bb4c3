/* The linker sends these calls here first, since each affects the calls in progress. */
#include <setjmp.h>

#include "../../lib/kernel.h"
#include "../layer/call/wait.h"
#include "../layer/core/signal_state.h"

/* musl's setjmp for AArch64 saves the stack pointer at this index. */
#define SAVED_STACK 13

_Noreturn void __real_longjmp(jmp_buf target, int value);
_Noreturn void __wrap_longjmp(jmp_buf target, int value);
_Noreturn void __wrap__longjmp(jmp_buf target, int value) __attribute__((alias("__wrap_longjmp")));
void __wrap_rm_wait_period(void);
int __real_rm_wait_event(uint64_t until_ns);
int __wrap_rm_wait_event(uint64_t until_ns);

void __wrap_longjmp(jmp_buf target, int value)
{
    if (calling_thread()->syscall) {
        RM_EXCLUSIVE;
        syscall_unwind((const void *)target->__jb[SAVED_STACK]);
    }
    __real_longjmp(target, value);
}

/* A control loop's queued writes make progress, even if it makes no other call. */
void __wrap_rm_wait_period(void)
{
    ENTER_SYSCALL;
    if (!frame.outer)
        prepare_to_sleep();
    await_next_period();
}

static int take_events(void)
{
    int input = (int)rm_syscall(RM_SYS_TAKE_EVENTS, (uint64_t[RM_SYSCALL_REGISTERS]){0});

    take_interrupts();
    bool has_signal = this_thread->signals_seen != signals_from_outside;

    this_thread->signals_seen = signals_from_outside;
    return (input & RM_EVENT_INPUT) | (has_signal ? RM_EVENT_SIGNAL : 0);
}

int __wrap_rm_wait_event(uint64_t until_ns)
{
    ENTER_SYSCALL;
    int events;

    if (!frame.outer)
        prepare_to_sleep();
    if (!scheduler) {
        events = __real_rm_wait_event(until_ns);
        take_interrupts();
        this_thread->signals_seen = signals_from_outside;
        return events;
    }
    await_next_period();
    while (!(events = take_events()) && rm_now_ns() < until_ns)
        suspend(THREAD_LISTENING, until_ns, false);
    return events;
}
