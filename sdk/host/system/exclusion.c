/*
 * This replaces lib/task_stacks.c, as the POSIX layer does on the board. Every thread here has its
 * own variables, so tasks and a `posix` program's pthreads can all use the library.
 */
#define RM_DEFINES_EXCLUSION
#include "../../lib/exclusion.h"

#include "../../lib/task_lock.h"
#include "../../lib/waiting.h"
#include "system.h"

int rm_library_user;
_Thread_local int rm_host_own_task = RM_MAIN_THREAD;
static _Thread_local volatile unsigned depth;

int rm_current_task(void)
{
    return rm_host_own_task;
}

bool rm_is_in_task(void)
{
    return rm_current_task() != RM_MAIN_THREAD;
}

void rm_enter_library(void)
{
    static _Thread_local int user;
    static int last_user;

    if (depth++ == 0)
        rm_task_lock_take(rm_current_task());
    if (!user && !rm_host_is_main)
        user = ++last_user;
    rm_library_user = user;
}

void rm_leave_library(void)
{
    if (depth == 1)
        rm_task_lock_release();
    depth--;
}

void rm_seize_library(void)
{
    depth = 1;
}
