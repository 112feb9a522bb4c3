#include "syscall_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ringmaster/abi/device.h>

#include "require.h"

#if defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#endif

/* Not among the settings' operations: they follow from their ports. */
#define MAY_TCP (1U << 30)
#define MAY_UDP (1U << 31)

#define MOST_CONDITIONS 3

/* On the low half of an argument, which is all that Linux reads of these. */
struct condition {
    uint8_t argument;
    uint32_t mask, value;
};

/* clang-format off */
#define IS(argument, value)    {argument, UINT32_MAX, value}
#define HAS(argument, flags)   {argument, flags, flags}
#define LACKS(argument, flags) {argument, flags, 0}
#define TYPE_IS(type)          {1, ~(uint32_t)(SOCK_NONBLOCK | SOCK_CLOEXEC), type}

struct rule {
    uint16_t number;
    unsigned needs;
    struct condition conditions[MOST_CONDITIONS];
};

#define ANY(name, may)      {.number = SYS_##name, .needs = (may)}
#define IF(name, may, ...) {.number = SYS_##name, .needs = (may), .conditions = {__VA_ARGS__}}
#define INTERNET(may, type, protocol)                                                              \
    IF(socket, may, IS(0, AF_INET), TYPE_IS(type), IS(2, protocol)),                               \
    IF(socket, may, IS(0, AF_INET6), TYPE_IS(type), IS(2, protocol))
/* clang-format on */

static const struct rule rules[] = {
    /* For the proxy's own work. */
    ANY(io_uring_enter, 0),
    ANY(read, 0),
    /* With a second file of the device, it could attach to another enclave. */
    IF(ioctl, 0, IS(1, RM_IOCTL_ATTACH), IS(0, DEVICE_FILE)),
    IF(ioctl, 0, IS(1, RM_IOCTL_START), IS(0, DEVICE_FILE)),
    IF(ioctl, 0, IS(1, RM_IOCTL_WAIT)),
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
    /* To hand a file to the clerk. */
    IF(openat, MAY_ATTRIBUTES, HAS(2, O_PATH)),
    ANY(sendmsg, MAY_ATTRIBUTES),
    ANY(pipe2, MAY_PIPES),
    IF(ioctl, MAY_TERMINAL, IS(1, TCSETS)),
    IF(ioctl, MAY_TERMINAL, IS(1, TCSETSW)),
    IF(ioctl, MAY_TERMINAL, IS(1, TCSETSF)),

    INTERNET(MAY_TCP, SOCK_STREAM, 0),
    INTERNET(MAY_TCP, SOCK_STREAM, IPPROTO_TCP),
    INTERNET(MAY_UDP, SOCK_DGRAM, 0),
    INTERNET(MAY_UDP, SOCK_DGRAM, IPPROTO_UDP),
    /* One of a pair for datagrams could send to any socket in the file system. */
    IF(socketpair, MAY_SOCKETS, IS(0, AF_UNIX), TYPE_IS(SOCK_STREAM)),
    IF(socketpair, MAY_SOCKETS, IS(0, AF_UNIX), TYPE_IS(SOCK_SEQPACKET)),
    ANY(getsockname, MAY_SOCKETS),
    ANY(getpeername, MAY_SOCKETS),
    ANY(getsockopt, MAY_SOCKETS),
    ANY(setsockopt, MAY_SOCKETS),
};

#define STEPS_OF_A_CONDITION 3
#define LOAD                 (BPF_LD | BPF_W | BPF_ABS)
#define NUMBER               offsetof(struct seccomp_data, nr)
#define REFUSAL              (SECCOMP_RET_ERRNO | EACCES)

static struct sock_filter steps[8 + COUNT(rules) * (3 + MOST_CONDITIONS * STEPS_OF_A_CONDITION)];
static unsigned short step_count;

static void emit(uint16_t code, uint32_t value)
{
    steps[step_count++] = (struct sock_filter)BPF_STMT(code, value);
}

static void skip_unless(uint32_t value, size_t skipped)
{
    steps[step_count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, value, 0, skipped);
}

/* It starts with the call's number loaded, and leaves that for the next rule. */
static void emit_rule(const struct rule *rule)
{
    size_t count = 0;

    while (count < MOST_CONDITIONS && rule->conditions[count].mask)
        count++;
    skip_unless(rule->number, count ? count * STEPS_OF_A_CONDITION + 2 : 1);
    for (size_t i = 0; i < count; i++) {
        const struct condition *condition = &rule->conditions[i];

        emit(LOAD, offsetof(struct seccomp_data, args) + condition->argument * sizeof(uint64_t));
        emit(BPF_ALU | BPF_AND, condition->mask);
        skip_unless(condition->value, (count - i - 1) * STEPS_OF_A_CONDITION + 1);
    }
    emit(BPF_RET, SECCOMP_RET_ALLOW);
    if (count)
        emit(LOAD, NUMBER);
}

void syscall_filter_apply(const struct settings *settings)
{
    unsigned allowed = settings->operations | (may_use(settings, TCP) ? MAY_TCP : 0) |
                       (may_use(settings, UDP) ? MAY_UDP : 0);

    /* Unless it reads an argument, Linux tries the filter on every call there is, which is slow. */
    emit(LOAD, offsetof(struct seccomp_data, args));
    emit(LOAD, offsetof(struct seccomp_data, arch));
    steps[step_count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, ARCHITECTURE, 1, 0);
    emit(BPF_RET, REFUSAL);
    emit(LOAD, NUMBER);
    for (size_t i = 0; i < COUNT(rules); i++)
        if (!(rules[i].needs & ~allowed))
            emit_rule(&rules[i]);
    emit(BPF_RET, REFUSAL);

    struct sock_fprog filter = {step_count, steps};

    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH, &filter) != 0)
        give_up(errno,
                "cannot limit its system calls, for which Linux needs CONFIG_SECCOMP_FILTER");
}
