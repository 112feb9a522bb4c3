/*
 * Every program has at least its main thread. Further pthreads take turns with it on the secure
 * OS's `main`, so the secure OS knows nothing of them. A task is a thread of the secure OS's own.
 * All of this is private to whichever thread is inside the library.
 */
#ifndef POSIX_THREAD_H
#define POSIX_THREAD_H

#include "../../../lib/task_lock.h"
#include "common.h"

#define MAIN_THREAD_ID 1

enum thread_state {
    THREAD_READY,
    THREAD_ASLEEP,
    /* Nothing says when Linux or a device has answered, so these two are woken to look. */
    THREAD_POLLING,
    /* The secure OS ends the enclave's sleep for what this one waits for. */
    THREAD_LISTENING,
};

struct thread {
    struct thread *next;
    int id;
    /* This is its handle if it is a task, and otherwise RM_MAIN_THREAD. */
    int task;
    /* This counts its entries into the library. It is never preempted by a pthread while inside. */
    volatile unsigned depth;
    struct syscall_frame *syscall;
    uint64_t timeout;

    enum thread_state state;
    int policy, priority;
    uint64_t wake_time;
    /* Its wait is so short that the job goes on. */
    bool spins;
    /* The program has chosen to wait, so the next call that ends the job feeds its watchdog. */
    bool has_finished;
    /* This is a futex, a lock or a condition variable, until that wakes it. */
    const volatile void *waits_on;
    /* This thread has that lock, and inherits the waiter's priority. */
    struct thread *holder;
    /* In a cancellation point, a wait ends once this is not 0. */
    const volatile int *cancellation;

    uint64_t pending_signals, blocked_signals, awaited_signals;
    /* The second is signals_from_outside, at its last rm_wait_event. */
    unsigned signals_handled, signals_seen;
    stack_t signal_stack;

    /* This is the enclave's run time that went to it, until it was last switched from. */
    uint64_t run_time;
    struct context *context;
    volatile int *cleared_at_exit;
    struct mutex *robust_mutexes;
    /* If this is set, it makes a task of the thread that this one is creating. */
    int (*adopt)(struct thread *thread);
    /* For a task that lends its time: the round, and the wake_time that the scheduler knows of. */
    uint64_t round, known_wake;
};

/* These are set by the first pthread or task, so that other programs link none of their code. */
struct scheduler {
    /* Runs other threads until this one, whose state is no longer THREAD_READY, is woken. */
    void (*suspend)(void);
    /* Wakes the threads that are due, and lets the most urgent one run. */
    void (*reschedule)(void);
    void (*exit)(void);
};

struct task_support {
    struct thread *(*calling_thread)(void);
    void (*lock)(int task);
    void (*unlock)(void);
};

extern const struct scheduler *scheduler;
extern const struct task_support *task_support;

/* Among threads of one priority, the earlier in this list has its turn first. */
extern struct thread *threads;
extern struct thread main_thread;
/* The first is inside the library, and the second is the pthread that has the secure OS's `main`.
 */
extern struct thread *this_thread, *volatile running_pthread;
/* This is the enclave's run time when that pthread got it. */
extern uint64_t running_since;
extern bool must_reschedule;
/* This is the description's `threads`. */
extern unsigned thread_limit;

#define FOR_EACH_THREAD(name) for (struct thread * (name) = threads; (name); (name) = (name)->next)

static inline bool is_task(const struct thread *thread)
{
    return thread->task != RM_MAIN_THREAD;
}

/* Unlike this_thread, it may be used outside the library. */
static ALWAYS_INLINE struct thread *calling_thread(void)
{
    return task_support ? task_support->calling_thread() : running_pthread;
}

/* 0 stands for this thread. Returns NULL if there is none. */
struct thread *thread_with_id(int id);

void thread_unlist(struct thread *thread);
void thread_move_to_back(struct thread *thread);

/* Has it look again at what it waits for. */
void thread_make_ready(struct thread *thread);

/* Ends its wait on an object. */
void thread_wake(struct thread *thread);

/* Wakes up to `count` of the object's waiters, the most urgent first. Returns how many. */
int threads_wake(const volatile void *object, int count);

/* Call this after anything that another thread's system call may be polling for. */
void threads_wake_pollers(void);

typedef bool thread_test(const struct thread *thread, const volatile void *argument);

/* Follows the holders of locks from `thread` on, to the first that passes the test, or NULL. */
struct thread *thread_first_holder(struct thread *thread, thread_test *test,
                                   const volatile void *argument);

/* Returns the most urgent of those that pass, counting the priorities that they inherit. */
struct thread *thread_most_urgent(thread_test *test, const volatile void *argument);
struct thread *thread_first_waiter(const volatile void *object);

uint64_t enclave_run_time(void);

#endif
