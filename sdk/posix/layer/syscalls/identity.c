/* These calls report the program's IDs. To Linux, the program is its proxy. */
#include "identity.h"

#include "../io/rpc.h"
#include "../thread_calls.h"

/* Programs never expect these calls to fail, so they return these values instead. */
#define FALLBACK_PID  1
#define NOBODY        65534
#define DEFAULT_UMASK 022

#define MAX_GROUPS 256

unsigned creation_mask = DEFAULT_UMASK;

static int process_id;

bool is_own_process(int id)
{
    return id == 0 || id == process_id;
}

/* The module answers in io_uring's poller, so no process has to be woken. */
static long query_process_id(uint32_t command)
{
    ENTER_SYSCALL;
    long process =
        RPC(.sqe = {RM_OP_URING_CMD, RM_SQE_FIXED_FILE, .fd = RM_MODULE_FILE, .off = command},
            .max_result = INT32_MAX);

    return process > 0 ? process : FALLBACK_PID;
}

long rm_sys_getpid(void)
{
    return process_id = (int)query_process_id(RM_COMMAND_PROCESS);
}

/* The program is alone in its group and its session. */
long rm_sys_getpgid(int process)
{
    long own = rm_sys_getpid();

    return process == 0 || process == own ? own : -ESRCH;
}

long rm_sys_getsid(int process) __attribute__((alias("rm_sys_getpgid")));

long rm_sys_getppid(void)
{
    return query_process_id(RM_COMMAND_PARENT);
}

static long query_credential(enum rm_call_number which)
{
    ENTER_SYSCALL;
    long number = RPC(.call = which, .max_result = INT32_MAX);

    return number < 0 ? NOBODY : number;
}

long rm_sys_getuid(void)
{
    return query_credential(RM_CALL_GETUID);
}

long rm_sys_getgid(void)
{
    return query_credential(RM_CALL_GETGID);
}

long rm_sys_geteuid(void) __attribute__((alias("rm_sys_getuid")));
long rm_sys_getegid(void) __attribute__((alias("rm_sys_getgid")));

long rm_sys_getgroups(int count, gid_t *groups) // NOLINT(readability-non-const-parameter)
{
    ENTER_SYSCALL;
    if (count < 0)
        return -EINVAL;
    size_t capacity = smaller((size_t)count, MAX_GROUPS);

    return RPC(.call = RM_CALL_GETGROUPS, .max_result = capacity ? (int32_t)capacity : MAX_GROUPS,
               ARGUMENTS(VALUE(capacity), BYTES_OUT(groups, capacity * sizeof *groups)));
}

long rm_sys_umask(unsigned mask)
{
    ENTER_SYSCALL;
    long before = RPC(.call = RM_CALL_UMASK, .max_result = 0777, ARGUMENTS(VALUE(mask)));

    creation_mask = mask;
    return before < 0 ? DEFAULT_UMASK : before;
}

long rm_sys_uname(struct utsname *names)
{
    ENTER_SYSCALL;
    long status = PROXY_CALL(RM_CALL_UNAME, OUT(names));

    /* Linux may not have terminated the fields, which are all as long as the first. */
    for (size_t end = sizeof names->sysname; end <= sizeof *names; end += sizeof names->sysname)
        ((char *)names)[end - 1] = '\0';
    return status;
}

long rm_sys_gettid(void)
{
    return calling_thread()->id;
}

long rm_sys_set_tid_address(volatile int *word)
{
    calling_thread()->cleared_at_exit = word;
    return rm_sys_gettid();
}
