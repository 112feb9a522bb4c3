/* Without the C library, a task is its stack. The POSIX layer replaces all of this. */
#define RM_DEFINES_EXCLUSION

#include <ringmaster/abi/limits.h>
#include <ringmaster/tasks.h>

#include "exclusion.h"
#include "guarded_stack.h"
#include "kernel.h"
#include "names.h"
#include "task_jobs.h"
#include "task_lock.h"
#include "waiting.h"

static struct stack {
    uintptr_t base, size;
} stacks[RM_MAX_TASKS];
static int stack_count;

int rm_library_user;
/* How often each user has entered the library. */
static volatile uint8_t depths[1 + RM_MAX_TASKS];

__attribute__((weak)) int rm_current_task(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    for (int task = 0; task < stack_count; task++)
        if (here - stacks[task].base < stacks[task].size)
            return task;
    return RM_MAIN_THREAD;
}

bool rm_is_in_task(void)
{
    return rm_current_task() != RM_MAIN_THREAD;
}

void rm_enter_library(void)
{
    int user = rm_current_task() + 1;

    if (depths[user]++ == 0)
        rm_task_lock_take(user - 1);
    rm_library_user = user;
}

void rm_leave_library(void)
{
    int user = rm_current_task() + 1;

    if (depths[user] == 1)
        rm_task_lock_release();
    depths[user]--;
}

void rm_seize_library(void)
{
    depths[0] = 1;
}

int rm_task_create(const char *name, void (*job)(void *), void *argument, size_t stack_size)
{
    int task = rm_look_up(RM_NAME_TASK, name);
    void *guard;

    if (task < 0)
        return task;
    if (stack_size > SIZE_MAX / 2)
        return -RM_ENOMEM;
    size_t size = RM_PAGE_SIZE + RM_WHOLE_PAGES(stack_size ? stack_size : 1);
    int status = rm_map_guarded_stack(size, &guard);

    if (status < 0)
        return status;
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)task, (uintptr_t)rm_run_jobs,
                                        (uintptr_t)guard + size, (uintptr_t)job,
                                        (uintptr_t)argument};

    status = (int)rm_syscall(RM_SYS_TASK_CREATE, x);
    if (status < 0) {
        rm_memory_unmap(guard, size);
        return status;
    }
    stacks[task] = (struct stack){(uintptr_t)guard, size};
    stack_count = task < stack_count ? stack_count : task + 1;
    return status;
}
