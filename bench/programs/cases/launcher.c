/*
 * Usage: launcher USER SECONDS CPU_SECONDS PROGRAM NUMBER... Runs each case on Linux, and prints
 * how it ended. A case gets what an enclave has: one core, and the rights to give its threads
 * priorities, to lock its memory and to set its calendar.
 */
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CAPABILITY_VERSION 0x20080522
#define CAP_SYS_TIME       25
#define NANOSECONDS        1000000000L

static void must(long result, const char *what)
{
    if (result < 0) {
        perror(what);
        puts("<the launcher has failed>");
        exit(1);
    }
}

static void limit(int resource, rlim_t most)
{
    must(setrlimit(resource, &(struct rlimit){most, most}), "setrlimit");
}

static void stay_on(int core)
{
    cpu_set_t cores = {0};

    CPU_SET(core, &cores);
    must(sched_setaffinity(0, sizeof cores, &cores), "sched_setaffinity");
}

static void become(const struct passwd *user)
{
    uint32_t header[] = {CAPABILITY_VERSION, 0}, kept = 1U << CAP_SYS_TIME;
    uint32_t sets[6] = {kept, kept, kept};

    must(prctl(PR_SET_KEEPCAPS, 1), "prctl");
    must(setgroups(0, NULL), "setgroups");
    must(setgid(user->pw_gid), "setgid");
    must(setuid(user->pw_uid), "setuid");
    must(syscall(SYS_capset, header, sets), "capset");
    must(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_SYS_TIME, 0, 0), "prctl");
}

static _Noreturn void start(const struct passwd *user, long cpu_seconds, char *program,
                            char *number)
{
    must(setsid(), "setsid");
    stay_on(1);
    limit(RLIMIT_RTPRIO, (rlim_t)sched_get_priority_max(SCHED_FIFO));
    limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
    limit(RLIMIT_MSGQUEUE, RLIM_INFINITY);
    limit(RLIMIT_CPU, (rlim_t)cpu_seconds);
    become(user);
    for (int each = 1; each < SIGRTMIN; each++)
        (void)signal(each, SIG_DFL);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    must(execve(program, (char *[]){program, number, NULL}, (char *[]){NULL}), program);
    abort();
}

static int64_t time_on(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

int main(int argc, char **argv)
{
    const struct passwd *user = argc > 4 ? getpwnam(argv[1]) : NULL;
    int64_t calendar_at_boot = time_on(CLOCK_REALTIME) - time_on(CLOCK_MONOTONIC);
    sigset_t endings = {0};

    if (!user)
        return 2;
    stay_on(0);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    for (char **number = argv + 5; *number; number++) {
        pid_t child = fork();
        int status;

        must(child, "fork");
        if (child == 0)
            start(user, strtol(argv[3], NULL, 10), argv[4], *number);
        if (sigtimedwait(&endings, NULL, &(struct timespec){strtol(argv[2], NULL, 10), 0}) < 0) {
            kill(child, SIGKILL);
            sigwaitinfo(&endings, NULL);
        }
        must(waitpid(child, &status, 0), "waitpid");
        int64_t now = calendar_at_boot + time_on(CLOCK_MONOTONIC);

        clock_settime(CLOCK_REALTIME, &(struct timespec){now / NANOSECONDS, now % NANOSECONDS});
        dprintf(STDOUT_FILENO, "<linux %s: signal %d status %d>\n", *number,
                WIFSIGNALED(status) ? WTERMSIG(status) : 0, WEXITSTATUS(status));
    }
    return 0;
}
