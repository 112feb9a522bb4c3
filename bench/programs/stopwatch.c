/*
 * stopwatch [-i INPUT] [-o OUTPUT] [-v FILE=EXPECTED]... COMMAND...
 *
 * Runs a program or a proxy until its first line or, with -o, until it closes standard error.
 * Prints when each step came, in nanoseconds since power-on, and that line, of NAME=FIGURE.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counter.h"

#define PATIENCE_MS 30000
#define MOST_CHECKS 2

#define AS_LAUNCHERS_DO (O_WRONLY | O_CREAT | O_APPEND)

/* For an enclave to exit, and then for Linux to clear its proxy away. */
#define SETTLE_US 20000

/* Each comes through a pipe. The first three have these descriptors in the command. */
enum event {
    OUTPUT = STDOUT_FILENO,
    END = STDERR_FILENO,
    READY,
    EXEC,
    EVENTS
};

static const char *input = "/dev/null", *output;
static int pipes[EVENTS][2];
static uint64_t times[EVENTS];
static char line[512] = "\n";

static int require(long result, const char *step)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", step);
    return (int)result;
}

static void become(char **command, int in, int out)
{
    setpgid(0, 0);
    dup2(in, STDIN_FILENO);
    dup2(out, OUTPUT);
    dup2(pipes[END][1], END);
    dup2(pipes[READY][1], READY);
    execv(command[0], command);
    err(EXIT_FAILURE, "%s", command[0]);
}

static void watch(enum event last)
{
    struct pollfd watched[EVENTS] = {{.fd = -1}};

    for (int event = OUTPUT; event < EVENTS; event++) {
        close(pipes[event][1]);
        watched[event] = (struct pollfd){.fd = pipes[event][0], .events = POLLIN};
    }
    while (!times[last]) {
        if (!require(poll(watched, EVENTS, PATIENCE_MS), "poll"))
            errx(EXIT_FAILURE, "the command has hung");
        uint64_t now = counter_ns();

        for (int event = OUTPUT; event < EVENTS; event++) {
            char text[sizeof line] = "";

            if (!watched[event].revents)
                continue;
            int size = require(read(watched[event].fd, text, sizeof text - 1), "read");

            if (event == END && size) {
                (void)fputs(text, stderr);
                continue;
            }
            if (event == OUTPUT && !output)
                memcpy(line, text, sizeof line);
            times[event] = now;
            watched[event].fd = -1;
        }
    }
}

static const void *content(const char *path, size_t *size)
{
    int file = require(open(path, O_RDONLY), path);
    struct stat status;

    require(fstat(file, &status), path);
    *size = status.st_size;
    return mmap(NULL, *size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
}

static void verify_and_remove(char *pair)
{
    const char *path = strsep(&pair, "=");
    size_t size, expected_size;
    const void *bytes = content(path, &size), *expected = content(pair, &expected_size);

    if (size != expected_size || memcmp(bytes, expected, size) != 0)
        errx(EXIT_FAILURE, "%s is not the same as %s", path, pair);
    unlink(path);
}

int main(int argc, char **argv)
{
    static const struct sched_param promptly = {.sched_priority = 1};
    char *checks[MOST_CHECKS];
    int check_count = 0;

    for (int option; (option = getopt(argc, argv, "+i:o:v:")) >= 0;) {
        if (option == 'i')
            input = optarg;
        else if (option == 'o')
            output = optarg;
        else if (option == 'v' && check_count < MOST_CHECKS)
            checks[check_count++] = optarg;
        else
            return EXIT_FAILURE;
    }
    /* First, so that no pipe gets the descriptor READY. */
    int in = require(open(input, O_RDONLY | O_CLOEXEC), input);

    for (int event = OUTPUT; event < EVENTS; event++)
        require(pipe2(pipes[event], O_CLOEXEC), "pipe");
    int out = output ? require(open(output, AS_LAUNCHERS_DO | O_TRUNC | O_CLOEXEC, 0644), output)
                     : pipes[OUTPUT][1];

    setenv("RINGMASTER_READY_FD", "3", true);
    require(syscall(SYS_sched_setscheduler, 0, SCHED_FIFO | SCHED_RESET_ON_FORK, &promptly),
            "hurry");

    uint64_t start = counter_ns();
    pid_t child = require(fork(), "fork");

    if (!child)
        become(argv + optind, in, out);
    watch(output ? END : OUTPUT);
    usleep(SETTLE_US);
    kill(-child, SIGTERM);
    waitpid(child, NULL, 0);
    usleep(SETTLE_US);
    while (check_count)
        verify_and_remove(checks[--check_count]);
    printf("start=%lu exec=%lu ready=%lu output=%lu end=%lu %s", start, times[EXEC], times[READY],
           times[OUTPUT], times[END], line);
}
