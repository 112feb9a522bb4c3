/*
 * ringmaster-sandbox runs a service in the sandbox that a proxy has. This process stays outside it,
 * to pass on the signal to stop, and to end whatever the service leaves in its control group.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cgroup.h"
#include "refused_calls.h"
#include "require.h"
#include "sandbox.h"

static const char usage[] =
    "usage: ringmaster-sandbox [--silent] [--user USER] [--directory PATH]\n"
    "    [--read|--write PATH]... [--tmp BYTES] [--connect|--listen {tcp|udp}/{PORT|any}]...\n"
    "    NAME [VARIABLE=VALUE]... PROGRAM [ARGUMENT]...";

struct service {
    char **variables, **command;
    /* Nothing that it prints gets out, and nor does its status. */
    bool is_silent;
    sigset_t signal_mask;
};

static void parse(struct settings *settings, struct service *service, int argc, char **argv)
{
    service->is_silent = argc > 1 && strcmp(argv[1], "--silent") == 0;
    optind += service->is_silent;
    settings_parse_options(settings, argc, argv, usage);
    if (argc - optind < 2 || argv[optind][0] == '.' || strchr(argv[optind], '/'))
        errx(EXIT_USAGE, usage);
    service->command = service->variables = argv + optind + 1;
    while (*service->command && strchr(*service->command, '='))
        service->command++;
    if (!*service->command)
        errx(EXIT_USAGE, usage);
    settings->name = argv[optind];
    settings->program = *service->command;
    settings->operations = MAY_SOCKETS;
    settings->has_libc_files = true;
}

/* Returns a descriptor for errors, which lasts until the program starts. */
static int close_all_but_the_streams(bool is_silent)
{
    static const char step[] = "close its files";

    require(syscall(SYS_close_range, STREAMS, ~0U, 0), step);

    int errors = require(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STREAMS), step);
    int nothing = require(open("/dev/null", O_RDWR | O_CLOEXEC), step);

    for (int stream = 0; stream < (is_silent ? STREAMS : 1); stream++)
        require(dup2(nothing, stream), step);
    return errors;
}

static __attribute__((noreturn)) void run(const struct sandbox *sandbox,
                                          const struct service *service)
{
    /* Linux ignores a limit of 0 if it pipes core dumps to a program, but not one of 1. */
    static const struct rlimit no_core_dump = {1, 1};

    require(setrlimit(RLIMIT_CORE, &no_core_dump), "forbid core dumps");
    sandbox_enter(sandbox);
    refused_calls_apply(sandbox->settings);
    for (char **variable = service->variables; variable < service->command; variable++)
        require(putenv(*variable) ? -1 : 0, "set a variable");
    sigprocmask(SIG_SETMASK, &service->signal_mask, NULL);

    int errors = close_all_but_the_streams(service->is_silent);

    execvp(*service->command, service->command);

    int error = errno;

    dup2(errors, STDERR_FILENO);
    fatal(error, "cannot run %s", *service->command);
}

/* Returns the child's status, as waitpid gives it. */
static int pass_on_signals(pid_t child, const sigset_t *awaited)
{
    int status;

    while (require(waitpid(child, &status, WNOHANG), "wait for its program") == 0) {
        int number = sigwaitinfo(awaited, NULL);

        if (number > 0 && number != SIGCHLD)
            kill(child, number);
    }
    return status;
}

/* The next start can't make the group anew while a process is left in it. */
static void empty_group(int cgroup)
{
    int file = cgroup < 0 ? -1 : openat(cgroup, "cgroup.kill", O_WRONLY);

    if (file >= 0) {
        (void)!write(file, "1", 1);
        close(file);
    }
}

int main(int argc, char **argv)
{
    static struct settings settings;
    static struct sandbox sandbox;
    struct service service;
    sigset_t awaited;

    parse(&settings, &service, argc, argv);
    enclave_name = settings.name;
    sandbox_prepare(&sandbox, &settings);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGHUP);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &service.signal_mask);

    pid_t child = require(cgroup_fork(sandbox.cgroup), "start a process");

    if (!child)
        run(&sandbox, &service);
    /* It has the private /tmp too, and the guard shields a process by its effective user. */
    account_set_effective(sandbox.account);

    int status = pass_on_signals(child, &awaited);

    account_restore_root();
    empty_group(sandbox.cgroup);
    /* A launcher tells SIGTERM from a failure. */
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM) {
        sigprocmask(SIG_UNBLOCK, &awaited, NULL);
        (void)raise(SIGTERM);
    }
    if (service.is_silent)
        return status ? EXIT_FAILURE : EXIT_SUCCESS;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
