#include "syscall_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <ringmaster/abi/device.h>

#include "require.h"

/* These are not among the settings' operations. They follow from the rest of them. */
#define MAY_ASK_BROKER (1U << 29)
#define MAY_TCP        (1U << 30)
#define MAY_UDP        (1U << 31)

#define MAX_CONDITIONS 3

/* clang-format off */
/* Linux reads only the low half of these arguments, so the filter must ignore the high half too. */
#define MASKED(argument, mask, value) {argument, SCMP_CMP_MASKED_EQ, (uint32_t)(mask), value}

#define IS(argument, value)    MASKED(argument, UINT32_MAX, value)
#define HAS(argument, flags)   MASKED(argument, flags, flags)
#define LACKS(argument, flags) MASKED(argument, flags, 0)
#define TYPE_IS(type)          MASKED(1, ~(SOCK_NONBLOCK | SOCK_CLOEXEC), type)

struct rule {
    int number;
    unsigned needs;
    struct scmp_arg_cmp conditions[MAX_CONDITIONS];
};

#define ANY(name, may)      {.number = SYS_##name, .needs = (may)}
#define IF(name, may, ...) {.number = SYS_##name, .needs = (may), .conditions = {__VA_ARGS__}}
#define INTERNET(may, type, protocol)                                                              \
    IF(socket, may, IS(0, AF_INET), TYPE_IS(type), IS(2, protocol)),                               \
    IF(socket, may, IS(0, AF_INET6), TYPE_IS(type), IS(2, protocol))
/* clang-format on */

static const struct rule rules[] = {
    /* The proxy needs these for its own work. */
    ANY(io_uring_enter, 0),
    ANY(read, 0),
    /* With a second file of the device, it could attach to another enclave. */
    IF(ioctl, 0, IS(1, RM_IOCTL_ATTACH), IS(0, DEVICE_FILE)),
    IF(ioctl, 0, IS(1, RM_IOCTL_START), IS(0, DEVICE_FILE)),
    IF(ioctl, 0, IS(1, RM_IOCTL_TAKE_SPOOLED), IS(0, DEVICE_FILE)),
    IF(ioctl, 0, IS(1, RM_IOCTL_AWAITS_PROGRAM)),
    IF(ioctl, 0, IS(1, RM_IOCTL_WAIT)),
    /* Once they are enabled, the rings themselves refuse these two. */
    IF(io_uring_register, 0, IS(1, IORING_REGISTER_IOWQ_AFF)),
    IF(io_uring_register, 0, IS(1, IORING_REGISTER_ENABLE_RINGS)),
    IF(io_uring_register, 0, IS(1, IORING_REGISTER_SYNC_CANCEL)),
    ANY(write, 0),
    ANY(pwrite64, 0),
    ANY(ppoll, 0),
    ANY(close, 0),
    ANY(close_range, 0),
    ANY(clock_nanosleep, 0),
    ANY(restart_syscall, 0),
    ANY(exit, 0),
    ANY(exit_group, 0),
    /* The thread for calls may still be starting. */
    ANY(rseq, 0),
    ANY(set_robust_list, 0),
    ANY(rt_sigprocmask, 0),

    ANY(lseek, 0),
    ANY(flock, 0),
    IF(fcntl, 0, IS(1, F_GETFL)),
    /* On a terminal, O_ASYNC would send signals to whoever uses it. */
    IF(fcntl, 0, IS(1, F_SETFL), LACKS(2, O_ASYNC)),
    IF(fcntl, 0, IS(1, F_GETLK)),
    IF(fcntl, 0, IS(1, F_SETLK)),
    IF(ioctl, 0, IS(1, TCGETS)),
    IF(ioctl, 0, IS(1, TIOCGWINSZ)),
    IF(ioctl, 0, IS(1, FIONREAD)),
    ANY(getcwd, 0),
    ANY(umask, 0),
    ANY(uname, 0),
    ANY(getuid, 0),
    ANY(getgid, 0),
    ANY(getgroups, 0),
    ANY(clock_gettime, 0),

    ANY(chdir, MAY_OPEN),
    ANY(fchdir, MAY_OPEN),
    ANY(syncfs, MAY_OPEN),
    ANY(getdents64, MAY_INSPECT),
    ANY(readlinkat, MAY_INSPECT),
    ANY(faccessat2, MAY_INSPECT),
    ANY(fstatfs, MAY_INSPECT),
    ANY(mknodat, MAY_REARRANGE),
    /* This finds a file to pass to the broker. */
    IF(openat, MAY_ATTRIBUTES, HAS(2, O_PATH)),
    ANY(sendmsg, MAY_ASK_BROKER),
    ANY(recvmsg, MAY_ASK_BROKER),
    ANY(pipe2, MAY_PIPES),
    IF(ioctl, MAY_TERMINAL, IS(1, TCSETS)),
    IF(ioctl, MAY_TERMINAL, IS(1, TCSETSW)),
    IF(ioctl, MAY_TERMINAL, IS(1, TCSETSF)),

    INTERNET(MAY_TCP, SOCK_STREAM, 0),
    INTERNET(MAY_TCP, SOCK_STREAM, IPPROTO_TCP),
    INTERNET(MAY_UDP, SOCK_DGRAM, 0),
    INTERNET(MAY_UDP, SOCK_DGRAM, IPPROTO_UDP),
    /* A socket of a datagram pair could send to any socket in the file system. */
    IF(socketpair, MAY_SOCKETS, IS(0, AF_UNIX), TYPE_IS(SOCK_STREAM)),
    IF(socketpair, MAY_SOCKETS, IS(0, AF_UNIX), TYPE_IS(SOCK_SEQPACKET)),
    ANY(getsockname, MAY_SOCKETS),
    ANY(getpeername, MAY_SOCKETS),
    ANY(getsockopt, MAY_SOCKETS),
    ANY(setsockopt, MAY_SOCKETS),
};

#define REFUSAL SCMP_ACT_ERRNO(EACCES)

static const char step[] = "limit its system calls, for which Linux needs CONFIG_SECCOMP_FILTER";

static void allow(scmp_filter_ctx filter, const struct rule *rule)
{
    unsigned count = 0;

    while (count < MAX_CONDITIONS && rule->conditions[count].op)
        count++;
    require_status(
        seccomp_rule_add_exact_array(filter, SCMP_ACT_ALLOW, rule->number, count, rule->conditions),
        step);
}

void syscall_filter_apply(const struct settings *settings)
{
    unsigned allowed = settings->operations | (may_use(settings, TCP) ? MAY_TCP : 0) |
                       (may_use(settings, UDP) ? MAY_UDP : 0);
    scmp_filter_ctx filter = seccomp_init(REFUSAL);

    if (settings->operations & MAY_ATTRIBUTES || may_use_unix_sockets(settings))
        allowed |= MAY_ASK_BROKER;
    if (!filter)
        fatal(0, "cannot %s", step);
    /* By default, a call in another architecture's convention would kill the thread. */
    require_status(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, REFUSAL), step);
    require_status(seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1), step);
    /* Without this, libseccomp reports every error from Linux as ECANCELED. */
    require_status(seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1), step);
    for (size_t i = 0; i < COUNT(rules); i++)
        if (!(rules[i].needs & ~allowed))
            allow(filter, &rules[i]);
    /* It is never released, because free could call brk, which the filter now refuses. */
    require_status(seccomp_load(filter), step);
}
