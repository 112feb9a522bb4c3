/*
 * Tasks are threads that take turns by priority, as on one core. A thread leaves the kernel only
 * when no more urgent one is ready, and first stops the less urgent ones with a signal.
 *
 * Budgets can't be enforced on a slow build. So that no task shuts the others out, one gives way
 * while it is blocked in Linux, and once its job has used a whole period of processor time.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <ringmaster/tasks.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../lib/kernel.h"
#include "../../lib/names.h"
#include "../../lib/task_jobs.h"
#include "system.h"

/* gdb passes this one on without stopping. */
#define PREEMPT SIGURG
/* How often a thread that is kept waiting looks at the one that keeps it. */
#define LOOK_NS 1000000
/* Unoptimised code, sanitizers and this machine's C library all need more than the board does. */
#define SPARE_STACK (8UL << 20)

/* These exist only under ThreadSanitizer. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static struct thread {
    void (*function)(void *);
    void *argument;
    size_t stack_size;
    pid_t id;
    clockid_t cpu_clock;

    uint64_t ready_at;
    const struct rm_host_jobs *job; /* NULL between a task's jobs, and for `main` */
    const struct thread *lent_to;
    const uint32_t *lock; /* the ceiling of the one that it holds */
    bool has_ceiling, is_running, is_asked_to_stop;
    atomic_bool is_in_kernel;
} threads[RM_MAX_TASKS + 1]; /* `main` follows the tasks */

/* NULL until the tasks start, and in a thread that the program has made for itself. */
static _Thread_local struct thread *self;
static uint64_t started_at, lending_round;
static bool have_started;

#define MAIN (&threads[rm_host_self->task_count])

static const struct rm_host_task *declared(const struct thread *task)
{
    return &rm_host_self->tasks[task - threads];
}

static bool is_task(const struct thread *thread)
{
    return thread && thread != MAIN;
}

static uint32_t own_priority(const struct thread *thread)
{
    if (thread->has_ceiling)
        return *thread->lock;
    return is_task(thread) ? declared(thread)->priority : 0;
}

static uint32_t priority(const struct thread *thread)
{
    uint32_t highest = own_priority(thread);

    for (struct thread *lender = threads; lender <= MAIN; lender++)
        if (lender->lent_to == thread && own_priority(lender) > highest)
            highest = own_priority(lender);
    return highest;
}

static bool has_run_away(const struct thread *thread)
{
    const struct rm_host_jobs *job = thread->job;

    return job && rm_host_time_on(thread->cpu_clock) - job->used_before > job->timing->period;
}

/* It makes its calls directly, since it may run in a signal handler, amid a sanitizer's code. */
static bool is_blocked_in_linux(const struct thread *thread)
{
    char path[48], text[64] = "";

    if (thread->is_in_kernel || !thread->is_running)
        return false;
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread->id);
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);

    syscall(SYS_read, file, text, sizeof text - 1);
    syscall(SYS_close, file);
    const char *name_end = strrchr(text, ')');

    return name_end && name_end[2] == 'S' && !thread->is_in_kernel;
}

static bool must_give_way(void)
{
    uint64_t now = rm_counter();

    for (struct thread *other = threads; other <= MAIN; other++)
        if (other->ready_at <= now && !other->lent_to && priority(other) > priority(self) &&
            !has_run_away(other) && !is_blocked_in_linux(other))
            return true;
    return false;
}

/*
 * Returns whether they have all stopped. A signal would cut a `posix` program's sleeps short, and
 * ThreadSanitizer puts signals off, so there a thread runs on until its next call.
 */
static bool stop_the_less_urgent(void)
{
    bool have_stopped = true;

    if (rm_host_self->has_libc || __tsan_acquire || has_run_away(self))
        return true;
    for (struct thread *other = threads; other <= MAIN; other++) {
        if (!other->is_running || priority(other) >= priority(self))
            continue;
        other->is_asked_to_stop = true;
        tgkill(getpid(), other->id, PREEMPT);
        have_stopped = false;
    }
    return have_stopped;
}

static void wait_a_moment(void)
{
    rm_host_wait(rm_counter() + LOOK_NS);
}

static void wait_for_turn(void)
{
    while (must_give_way() || !stop_the_less_urgent())
        wait_a_moment();
}

void rm_host_enter_kernel(void)
{
    rm_host_hold_signals();
    if (self)
        self->is_in_kernel = true;
    rm_host_lock();
    if (!self)
        return;
    if (self->is_asked_to_stop)
        rm_host_wake_all();
    self->is_running = self->is_asked_to_stop = false;
}

void rm_host_leave_kernel(void)
{
    if (self) {
        wait_for_turn();
        self->is_running = true;
    }
    rm_host_unlock();
    while (rm_host_is_dying)
        pause();
    /* A signal that comes before this is lost, so its sender repeats it. */
    if (self)
        self->is_in_kernel = false;
    rm_host_release_signals();
}

static void preempt(int signal)
{
    int error = errno;

    (void)signal;
    if (self && !self->is_in_kernel) {
        rm_host_enter_kernel();
        rm_host_leave_kernel();
    }
    errno = error;
}

static void begin_task_job(struct rm_host_jobs *jobs)
{
    self->ready_at = jobs->release;
    rm_host_wake_all();
    rm_host_unlock();
    rm_host_sleep(jobs->release, false);
    rm_host_lock();
    wait_for_turn();
    rm_host_begin_job(jobs);
    self->job = jobs;
}

int64_t rm_host_yield(enum rm_syscall number, uint64_t *x)
{
    if (is_task(self)) {
        self->job = NULL;
        self->has_ceiling = false;
        rm_host_end_job(rm_host_own_jobs());
        begin_task_job(rm_host_own_jobs());
        return 0;
    }
    rm_host_unlock();
    rm_host_call(number, x);
    rm_host_lock();
    return 0;
}

static void *run_task(void *task)
{
    struct rm_host_jobs *jobs = rm_host_own_jobs();

    self = task;
    rm_host_own_task = (int)(self - threads);
    for (size_t i = 0; i < rm_host_self->names.count; i++) {
        const struct name *name = &rm_host_self->names.all[i];

        if (name->kind == RM_NAME_TASK && name->handle == rm_host_own_task)
            prctl(PR_SET_NAME, name->text);
    }
    rm_host_enter_kernel();
    self->id = gettid();
    pthread_getcpuclockid(pthread_self(), &self->cpu_clock);
    jobs->timing = &declared(self)->timing;
    jobs->release = started_at;
    begin_task_job(jobs);
    rm_host_leave_kernel();
    rm_run_jobs(self->function, self->argument);
}

int rm_task_create(const char *name, void (*job)(void *), void *argument, size_t stack_size)
{
    int handle = rm_look_up(RM_NAME_TASK, name);

    if (handle < 0)
        return handle;
    if (stack_size > SIZE_MAX / 2)
        return -RM_ENOMEM;
    struct thread *task = &threads[handle];

    if (task->function)
        return -RM_EBUSY;
    task->function = job;
    task->argument = argument;
    task->stack_size = stack_size;
    return 0;
}

static void start_threads(void)
{
    static const int own_signals[] = {PREEMPT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    sigset_t mains, usual;

    sigfillset(&mains);
    for (size_t i = 0; i < sizeof own_signals / sizeof *own_signals; i++)
        sigdelset(&mains, own_signals[i]);
    pthread_sigmask(SIG_SETMASK, &mains, &usual);
    for (struct thread *task = threads; task < MAIN; task++) {
        pthread_attr_t attributes;
        pthread_t thread;

        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, task->stack_size + SPARE_STACK);
        task->ready_at = started_at;
        rm_host_require(-pthread_create(&thread, &attributes, run_task, task), "start a task");
        pthread_attr_destroy(&attributes);
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

int64_t rm_host_tasks_start(void)
{
    struct sigaction action = {.sa_handler = preempt, .sa_flags = SA_NODEFER | SA_RESTART};

    if (!rm_host_self->task_count)
        return -RM_EPERM;
    if (have_started)
        return -RM_EBUSY;
    for (const struct thread *task = threads; task < MAIN; task++)
        if (!task->function)
            return -RM_ENOENT;
    have_started = true;
    started_at = rm_counter();
    self = MAIN;
    self->id = gettid();
    self->is_in_kernel = true;
    if (!rm_host_self->has_libc)
        sigaction(PREEMPT, &action, NULL);
    start_threads();
    return 0;
}

static const struct thread *holder_of(const uint32_t *lock)
{
    for (struct thread *thread = threads; thread <= MAIN; thread++)
        if (thread->lock == lock)
            return thread;
    return NULL;
}

int64_t rm_host_task_lock(uint64_t lock)
{
    if (!is_task(self) || lock >= rm_host_self->lock_count || !(declared(self)->locks >> lock & 1))
        return -RM_EPERM;
    if (self->lock)
        return -RM_EDEADLK;
    const uint32_t *ceiling = &rm_host_self->ceilings[lock];

    wait_for_turn();
    /* Unlike on the board, a task can get here while the holder is within its rights. */
    for (const struct thread *holder; (holder = holder_of(ceiling)); wait_a_moment())
        if (!holder->has_ceiling || has_run_away(holder))
            return -RM_EBUSY;
    self->lock = ceiling;
    self->has_ceiling = true;
    if (__tsan_acquire)
        __tsan_acquire((void *)ceiling);
    return 0;
}

int64_t rm_host_task_unlock(uint64_t lock)
{
    if (!self || lock >= rm_host_self->lock_count || self->lock != &rm_host_self->ceilings[lock])
        return -RM_EPERM;
    bool was_in_time = self->has_ceiling && !has_run_away(self);

    if (__tsan_release)
        __tsan_release((void *)self->lock);
    self->lock = NULL;
    self->has_ceiling = false;
    rm_host_wake_all();
    return was_in_time ? 0 : -RM_ETIMEDOUT;
}

/* The library asks again while the lock is held, so one moment's loan is enough. */
int64_t rm_host_task_lend(const uint64_t *x)
{
    if (x[1] != lending_round)
        return (int64_t)lending_round;
    if (self)
        self->lent_to = x[0] < rm_host_self->task_count ? &threads[x[0]] : MAIN;
    rm_host_wake_all();
    wait_a_moment();
    if (self)
        self->lent_to = NULL;
    return (int64_t)lending_round;
}

int64_t rm_host_tasks_recall(void)
{
    for (struct thread *thread = threads; thread <= MAIN; thread++)
        thread->lent_to = NULL;
    lending_round++;
    rm_host_wake_all();
    return 0;
}
