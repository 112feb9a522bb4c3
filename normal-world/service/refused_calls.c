#include "refused_calls.h"

#include <errno.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <sys/ioctl.h>

#include "require.h"

#define REFUSAL   SCMP_ACT_ERRNO(EACCES)
#define TYPE_MASK 0xfU
#define BIT(n)    (1U << (n))

static const char step[] = "limit its system calls, for which Linux needs CONFIG_SECCOMP_FILTER";

/* clang-format off */
static const int always[] = {
    /* Its requests would pass no filter. */
    SCMP_SYS(io_uring_setup),
    /* These name objects that any process can find, outside the file system. */
    SCMP_SYS(add_key), SCMP_SYS(keyctl), SCMP_SYS(request_key),
    SCMP_SYS(mq_open), SCMP_SYS(mq_unlink),
    SCMP_SYS(msgctl), SCMP_SYS(msgget), SCMP_SYS(msgrcv), SCMP_SYS(msgsnd),
    SCMP_SYS(semctl), SCMP_SYS(semget), SCMP_SYS(semop), SCMP_SYS(semtimedop),
    SCMP_SYS(shmat), SCMP_SYS(shmctl), SCMP_SYS(shmget),
    /* Landlock doesn't see these write to a file. */
    SCMP_SYS(fsetxattr), SCMP_SYS(lsetxattr), SCMP_SYS(setxattr),
};
/* clang-format on */

static void refuse_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition)
{
    require_status(seccomp_rule_add_array(filter, REFUSAL, call, 1, &condition), step);
}

/* `allowed` has a bit for each value. A rule can compare an argument only once. */
static void allow_only(scmp_filter_ctx filter, int call, unsigned argument, uint32_t allowed)
{
    unsigned value = 0;

    for (; allowed >> value; value++)
        if (!(allowed & BIT(value)))
            refuse_if(filter, call, SCMP_CMP(argument, SCMP_CMP_EQ, value, 0));
    refuse_if(filter, call, SCMP_CMP(argument, SCMP_CMP_GE, value, 0));
}

static void allow_only_types(scmp_filter_ctx filter, int call, uint32_t allowed)
{
    for (unsigned type = 0; type <= TYPE_MASK; type++)
        if (!(allowed & BIT(type)))
            refuse_if(filter, call, SCMP_A1(SCMP_CMP_MASKED_EQ, TYPE_MASK, type));
}

static void limit_sockets(scmp_filter_ctx filter, const struct settings *settings)
{
    /* Landlock can't limit the Unix sockets that it connects to, so it has none. */
    allow_only(filter, SCMP_SYS(socket), 0, BIT(AF_INET) | BIT(AF_INET6));
    allow_only_types(filter, SCMP_SYS(socket),
                     (may_use(settings, TCP) ? BIT(SOCK_STREAM) : 0) |
                         (may_use(settings, UDP) ? BIT(SOCK_DGRAM) : 0));
    allow_only(filter, SCMP_SYS(socket), 2, BIT(0) | BIT(IPPROTO_TCP) | BIT(IPPROTO_UDP));
    /* A socket of a datagram pair could send to any other. */
    allow_only(filter, SCMP_SYS(socketpair), 0, BIT(AF_UNIX));
    allow_only_types(filter, SCMP_SYS(socketpair), BIT(SOCK_STREAM) | BIT(SOCK_SEQPACKET));
    if (!has_ports(&settings->listen[TCP]))
        require_status(seccomp_rule_add(filter, REFUSAL, SCMP_SYS(listen), 0), step);
}

void refused_calls_apply(const struct settings *settings)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    if (!filter)
        fatal(0, "cannot %s", step);
    require_status(seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1), step);
    for (size_t i = 0; i < COUNT(always); i++)
        require_status(seccomp_rule_add(filter, REFUSAL, always[i], 0), step);
    /* It would type on the console. */
    refuse_if(filter, SCMP_SYS(ioctl), SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCSTI));
    limit_sockets(filter, settings);
    require_status(seccomp_load(filter), step);
    seccomp_release(filter);
}
