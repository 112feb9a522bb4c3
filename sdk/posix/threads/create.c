/* musl lays out a thread's stack and thread-locals, and then calls these in place of Linux. */
#include "create.h"

#include <pthread.h>

#include "../layer/call/frame.h"
#include "context.h"
#include "scheduler.h"

/* Unlike Linux's, these system calls run on the thread's own stack, as does its preemption. */
#define STACK_FOR_THE_LAYER (2 * RM_PAGE_SIZE)

/* A thread's clock has to hold its ID. */
#define LAST_ID (1 << 22)

int __pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*entry)(void *),
                     void *argument);
int rm_clone_thread(int (*function)(void *), void *stack, int flags, void *argument, int *id,
                    void *thread_pointer, volatile int *cleared_at_exit);
_Noreturn void __unmapself(void *base, size_t size);

__attribute__((weak)) int pthread_create(pthread_t *thread, const pthread_attr_t *given,
                                         void *(*entry)(void *), void *argument)
{
    pthread_attr_t usual, attributes;
    size_t usual_size, size;
    void *own_stack;

    if (!given)
        return __pthread_create(thread, NULL, entry, argument);
    attributes = *given;
    pthread_attr_init(&usual);
    pthread_attr_getstacksize(&usual, &usual_size);
    pthread_attr_getstacksize(given, &size);
    if (size != usual_size && pthread_attr_getstack(given, &own_stack, &size) != 0)
        pthread_attr_setstacksize(&attributes, size + STACK_FOR_THE_LAYER);
    return __pthread_create(thread, &attributes, entry, argument);
}

static unsigned count_pthreads(void)
{
    unsigned count = 0;

    FOR_EACH_THREAD(thread)
    {
        count += thread != &main_thread && !is_task(thread);
    }
    return count;
}

static int unused_id(void)
{
    static int last = MAIN_THREAD_ID;

    do
        last = last == LAST_ID ? MAIN_THREAD_ID + 1 : last + 1;
    while (thread_with_id(last));
    return last;
}

static void start(void *argument)
{
    struct new_thread *new = argument;

    scheduler_finish_switch();
    rm_leave_library();
    rm_sys_exit(new->function(new->argument));
}

static int adopt_as_pthread(struct thread *thread)
{
    /* `check` and `build` look for this, and warn unless the description has the key. */
    static const char text[] = "ringmaster limits: pthread_create, unless `threads` is given";
    struct new_thread *new = (struct new_thread *)thread;

    __asm__ volatile("" : : "r"(text));
    if (count_pthreads() >= thread_limit)
        return -EAGAIN;
    thread->depth = 1;
    thread->context = context_create(new, start, new, new->thread_pointer);
    return 0;
}

int rm_clone_thread(int (*function)(void *), void *stack, int flags, void *argument, int *id,
                    void *thread_pointer, volatile int *cleared_at_exit)
{
    ENTER_SYSCALL;
    struct new_thread *new = (struct new_thread *)((uintptr_t)stack & ~15UL) - 1;
    const struct thread *creator = this_thread;
    int status = creator->adopt || thread_limit ? scheduler_start() : -EAGAIN;

    (void)flags;
    *new = (struct new_thread){
        .thread = {.id = unused_id(),
                   .task = RM_MAIN_THREAD,
                   .timeout = creator->timeout,
                   .policy = is_task(creator) ? SCHED_OTHER : creator->policy,
                   .priority = is_task(creator) ? 0 : creator->priority,
                   .blocked_signals = creator->blocked_signals},
        .function = function,
        .argument = argument,
        .thread_pointer = thread_pointer,
    };
    new->thread.cleared_at_exit = cleared_at_exit;
    if (status < 0 || (status = (creator->adopt ?: adopt_as_pthread)(&new->thread)) < 0)
        return status;
    thread_move_to_back(&new->thread);
    must_reschedule = true;
    return *id = new->thread.id;
}

void __unmapself(void *base, size_t size)
{
    rm_enter_library();
    scheduler_unmap_at_exit(base, size);
    rm_sys_exit(0);
    __builtin_trap();
}
