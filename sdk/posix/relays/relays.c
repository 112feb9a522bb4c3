#include "relays.h"

#include <sys/syscall.h>

#include "../ipc/calls.h"
#include "../layer/core/common.h"
#include "../layer/thread_calls.h"

typedef long any_call(long, long, long, long, long, long);

long rm_any_call(long number, long a, long b, long c, long d, long e, long f)
{
    /* Each takes its arguments in the first registers, and ignores the others. */
    static void *const calls[] = {
#define RM_EACH(name) [__NR_##name] = rm_sys_##name,
#include "served_calls.h"
    };

    if ((unsigned long)number >= sizeof calls / sizeof *calls || !calls[number])
        return -ENOSYS;
    return ((any_call *)calls[number])(a, b, c, d, e, f);
}

long rm_relay_faccessat2(int dirfd, const char *path, int mode, int flags)
{
    return rm_sys_faccessat2(dirfd, path, mode, flags);
}
