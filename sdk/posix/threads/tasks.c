/*
 * To musl a task is a pthread, so it has its own errno and thread-locals. The secure OS schedules
 * it. This replaces lib/task_stacks.c.
 */
#include <pthread.h>
#include <ringmaster/abi/limits.h>
#include <ringmaster/tasks.h>

#include "../../lib/kernel.h"
#include "../../lib/names.h"
#include "../../lib/task_jobs.h"
#include "../../lib/waiting.h"
#include "../layer/call/frame.h"
#include "../layer/syscalls/scheduling.h"
#include "create.h"
#include "streams.h"

/* printf takes most of this for a floating-point number. */
#define STACK_FOR_THE_C_LIBRARY (2 * RM_PAGE_SIZE)

static struct task {
    void (*job)(void *);
    void *argument;
    struct new_thread *volatile thread;
} tasks[RM_MAX_TASKS];

static int task_being_created;

static struct thread *find_calling_thread(void)
{
    const void *thread_pointer = __builtin_thread_pointer();

    for (const struct task *task = tasks; task < tasks + RM_MAX_TASKS && task->thread; task++)
        if (task->thread->thread_pointer == thread_pointer)
            return &task->thread->thread;
    return running_pthread;
}

bool rm_is_in_task(void)
{
    return is_task(calling_thread());
}

static void *run_jobs(void *argument)
{
    const struct task *task = argument;

    rm_run_jobs(task->job, task->argument);
}

static void start(struct new_thread *new)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(new->thread_pointer) : "memory");
    rm_sys_exit(new->function(new->argument));
}

/* They are kept in the order of their creation. */
static struct task *first_unused(void)
{
    struct task *task = tasks;

    while (task < tasks + RM_MAX_TASKS && task->thread)
        task++;
    return task;
}

static int adopt_as_task(struct thread *thread)
{
    struct new_thread *new = (struct new_thread *)thread;
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)task_being_created, (uintptr_t)start,
                                        (uintptr_t) new, (uintptr_t) new};
    int status = (int)rm_syscall(RM_SYS_TASK_CREATE, x);

    thread->task = task_being_created;
    thread->policy = SCHED_FIFO;
    thread->priority = HIGHEST_PRIORITY + 1;
    if (status == 0)
        first_unused()->thread = new;
    return status;
}

static int create(int handle, void (*job)(void *), void *argument, size_t stack_size)
{
    static const struct task_support operations = {find_calling_thread, rm_task_lock_take,
                                                   rm_task_lock_release};
    struct task *unused = first_unused();
    pthread_attr_t attributes;
    pthread_t thread;

    for (const struct task *task = tasks; task < unused; task++)
        if (task->thread->thread.task == handle)
            return -RM_EBUSY;
    if (!task_support) {
        RM_EXCLUSIVE;
        streams_lend_to_tasks();
        rm_task_lock_take(RM_MAIN_THREAD);
        task_support = &operations;
    }
    *unused = (struct task){job, argument, NULL};
    task_being_created = handle;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size + STACK_FOR_THE_C_LIBRARY);
    calling_thread()->adopt = adopt_as_task;
    int error = pthread_create(&thread, &attributes, run_jobs, unused);

    calling_thread()->adopt = NULL;
    return error ? -RM_ENOMEM : 0;
}

int rm_task_create(const char *name, void (*job)(void *), void *argument, size_t stack_size)
{
    static pthread_mutex_t creation = PTHREAD_MUTEX_INITIALIZER;
    int status = rm_look_up(RM_NAME_TASK, name);

    if (status < 0 || stack_size > SIZE_MAX / 8)
        return status < 0 ? status : -RM_ENOMEM;
    pthread_mutex_lock(&creation);
    status = create(status, job, argument, stack_size);
    pthread_mutex_unlock(&creation);
    return status;
}
