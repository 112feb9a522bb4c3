#include "account.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "require.h"

static const char step[] = "change to its user";
static pid_t keeper;

struct account account_join(const char *name)
{
    keeper = getpid();
    if (!name)
        return (struct account){getuid(), getgid()};
    const struct passwd *entry = getpwnam(name);

    if (!entry)
        give_up(ENOENT, "cannot %s", step);
    struct account account = {entry->pw_uid, entry->pw_gid};

    require(initgroups(name, account.group), step);
    require(setgid(account.group), step);
    return account;
}

void account_act_as(struct account account)
{
    require(seteuid(account.user), step);
}

void account_act_as_root(void)
{
    require(seteuid(0), "act as root");
}

void account_become(struct account account, bool override_modes)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {{0}};

    if (override_modes)
        kept[0].effective = kept[0].permitted = 1U << CAP_DAC_OVERRIDE;
    require(setuid(account.user), step);
    require(syscall(SYS_capset, &header, kept), "give up its capabilities");
    require(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L), "give up new privileges");
    /* A change of user resets these two. */
    require(prctl(PR_SET_DUMPABLE, 0L), "forbid core dumps");
    require(prctl(PR_SET_PDEATHSIG, (long)SIGKILL), "tie itself to its keeper");
    if (getppid() != keeper)
        _exit(EXIT_FAILURE);
}
