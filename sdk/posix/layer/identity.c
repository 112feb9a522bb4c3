/* Who the program is to Linux, which is its proxy. */
#include "exchange.h"

/* For calls that programs never expect to fail. */
#define NO_PROCESS 1
#define NOBODY     65534
#define USUAL_MASK 022

#define MOST_GROUPS 256

/* The module answers in io_uring's poller, so no process has to be woken. */
static long ask_process(uint32_t command)
{
    ENTER;
    long process =
        EXCHANGE(.sqe = {RM_OP_URING_CMD, RM_SQE_FIXED_FILE, .fd = RM_MODULE_FILE, .off = command},
                 .most = INT32_MAX);

    return process > 0 ? process : NO_PROCESS;
}

long rm_sys_getpid(void)
{
    return ask_process(RM_COMMAND_PROCESS);
}

long rm_sys_getppid(void)
{
    return ask_process(RM_COMMAND_PARENT);
}

static long ask_account(enum rm_call_number which)
{
    ENTER;
    long number = EXCHANGE(.call = which, .most = INT32_MAX);

    return number < 0 ? NOBODY : number;
}

long rm_sys_getuid(void)
{
    return ask_account(RM_CALL_GETUID);
}

long rm_sys_getgid(void)
{
    return ask_account(RM_CALL_GETGID);
}

long rm_sys_geteuid(void) __attribute__((alias("rm_sys_getuid")));
long rm_sys_getegid(void) __attribute__((alias("rm_sys_getgid")));

long rm_sys_getgroups(int count, gid_t *groups) // NOLINT(readability-non-const-parameter)
{
    ENTER;
    if (count < 0)
        return -EINVAL;
    size_t room = smaller((size_t)count, MOST_GROUPS);

    return EXCHANGE(.call = RM_CALL_GETGROUPS, .most = room ? (int32_t)room : MOST_GROUPS,
                    ARGUMENTS(VALUE(room), BYTES_OUT(groups, room * sizeof *groups)));
}

long rm_sys_umask(unsigned mask)
{
    ENTER;
    long before = EXCHANGE(.call = RM_CALL_UMASK, .most = 0777, ARGUMENTS(VALUE(mask)));

    return before < 0 ? USUAL_MASK : before;
}

long rm_sys_uname(struct utsname *names)
{
    ENTER;
    long status = SERVE(RM_CALL_UNAME, OUT(names));

    /* Its fields are all as long as the first. */
    for (size_t end = sizeof names->sysname; end <= sizeof *names; end += sizeof names->sysname)
        ((char *)names)[end - 1] = '\0';
    return status;
}
