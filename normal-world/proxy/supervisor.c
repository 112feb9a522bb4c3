/*
 * ringmaster-proxy does an enclave's I/O on Linux.
 *
 * This process is the supervisor. It can regain root, so it shares no memory with the enclave and
 * takes no request. Each time the enclave restarts, it starts a new I/O process, which inherits
 * nothing from the last.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "broker.h"
#include "cgroup.h"
#include "io_process.h"
#include "require.h"
#include "sandbox.h"
#include "service.h"

/* Otherwise a file that is opened later would pass for a stream. */
static void fill_closed_streams(void)
{
    for (int stream = 0; stream < STREAMS; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            require(open("/dev/null", O_RDWR), "open /dev/null");
}

/* Returns as fork does. The child still acts as root. */
static pid_t start_child(const struct sandbox *sandbox, const char *name)
{
    account_restore_root();

    pid_t child = require(cgroup_fork(sandbox->cgroup), "start a process");

    if (child)
        account_set_effective(sandbox->account);
    else
        prctl(PR_SET_NAME, name);
    return child;
}

static bool is_pipe(int stream)
{
    struct stat status;

    return fstat(stream, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* Returns whether another notification can come. */
static bool handle_notification(int notify_fd, bool *is_attached)
{
    static bool has_notified;
    char byte;

    if (read(notify_fd, &byte, 1) != 1)
        return false;
    if (*is_attached) {
        /* The program has ended, and a pipe's reader must see that. A child may be spawned again.
         */
        for (int stream = 0; stream < STREAMS; stream++)
            if (is_pipe(stream))
                close(stream);
        fill_closed_streams();
        return false;
    }
    if (!has_notified)
        service_notify_ready();
    has_notified = *is_attached = true;
    return true;
}

/* Returns when the child has nothing more to report, with the broker's ID if one was started. */
static pid_t monitor_child(const struct sandbox *sandbox, int notify_fd, int requests)
{
    struct pollfd watched[] = {{.fd = notify_fd, .events = POLLIN},
                               {.fd = requests, .events = POLLIN}};
    bool is_attached = false;
    pid_t broker = 0;

    while (watched[0].fd >= 0 || watched[1].fd >= 0) {
        require(poll(watched, COUNT(watched), -1), "monitor its child");
        if (watched[0].revents && !handle_notification(notify_fd, &is_attached))
            watched[0].fd = -1;
        if (!watched[1].revents)
            continue;
        if (!(watched[1].revents & POLLHUP)) {
            broker = start_child(sandbox, "ringmaster-attr");
            if (!broker)
                broker_run(requests, sandbox);
        }
        watched[1].fd = -1;
    }
    close(notify_fd);
    close(requests);
    return broker;
}

/* Returns the I/O process's status, as waitpid gives it. */
static int supervise_io_process(const struct sandbox *sandbox, const struct program *program)
{
    int notify_pipe[2], requests[2], status;

    require(pipe(notify_pipe), "make a pipe");
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, requests), "make a pair of sockets");

    pid_t io_process = start_child(sandbox, "ringmaster-proxy");

    if (!io_process)
        io_process_run(sandbox, program, notify_pipe[1], requests[1]);
    close(notify_pipe[1]);
    close(requests[1]);

    pid_t broker = monitor_child(sandbox, notify_pipe[0], requests[0]);

    require(waitpid(io_process, &status, 0), "wait for its child");
    if (broker) {
        kill(broker, SIGKILL);
        waitpid(broker, NULL, 0);
    }
    return status;
}

static bool goes_on(int status, const struct program *program)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;

    if (code <= EXIT_UPDATE_REFUSED || !program->is_update)
        return code == EXIT_ENCLAVE_RESTARTED;
    programs_set_aside(program, code - EXIT_UPDATE_REFUSED);
    return true;
}

int main(int argc, char **argv)
{
    static struct settings settings;
    static struct sandbox sandbox;
    static struct program program;
    int status;

    settings_parse(&settings, argc, argv);
    enclave_name = settings.name;
    fill_closed_streams();
    /* A closed pipe is the enclave's error to handle. */
    (void)signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_NAME, "ringmaster-keep");
    sandbox_prepare(&sandbox, &settings);
    do {
        programs_choose(&settings, &program);
        status = supervise_io_process(&sandbox, &program);
        account_restore_root();
    } while (goes_on(status, &program));
    /* A launcher tells SIGTERM from a failure. */
    if (WIFSIGNALED(status))
        (void)raise(WTERMSIG(status));
    return EXIT_FAILURE;
}
