/* Waits for a FIFO that has no writer, and gives up in each way that there is. */
#include <fcntl.h>
#include <ringmaster/posix.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "../expect.h"

static sigjmp_buf escape;
static int fifo;

static void leave(int signal)
{
    siglongjmp(escape, signal);
}

static void stay(int signal)
{
    (void)signal;
}

static void alarm_soon(void (*handler)(int))
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
}

static int64_t time_to_fail(int error)
{
    int64_t start = now(CLOCK_MONOTONIC);

    EXPECT_ERROR(read(fifo, &(char){0}, 1), error);
    return now(CLOCK_MONOTONIC) - start;
}

static void jumps(void)
{
    /* Twice from plain code, and twice from a call. */
    for (volatile int round = 0; round < 4; round++) {
        if (sigsetjmp(escape, 1) == SIGALRM) {
            EXPECT(true);
            continue;
        }
        alarm_soon(leave);
        while (round < 2) {
        }
        time_to_fail(0);
    }
    EXPECT(checks == 4);
}

static void nothing_is_lost(void)
{
    int writer = open("/tmp/fifo", O_WRONLY);
    char byte = 0;

    EXPECT(write(writer, "!", 1) == 1 && close(writer) == 0);
    EXPECT(read(fifo, &byte, 1) == 1 && byte == '!');
    EXPECT(read(fifo, &byte, 1) == 0);
}

int main(void)
{
    uint64_t from_environment = rm_set_timeout(RM_NO_TIMEOUT);

    mkfifo("/tmp/fifo", 0600);
    fifo = open("/tmp/fifo", O_RDONLY);
    rm_set_timeout(from_environment);
    int64_t environment = time_to_fail(ETIMEDOUT);

    rm_set_timeout(MS / 10);
    usleep(10000); /* so that the job has its whole budget */
    int64_t own = time_to_fail(ETIMEDOUT);

    rm_set_timeout(RM_NO_TIMEOUT);
    alarm_soon(stay);
    int64_t alarmed = time_to_fail(EINTR);

    printf("waits: environment=%ld own=%ld alarm=%ld\n", environment, own, alarmed);
    report("errors");
    RUN(jumps);
    RUN(nothing_is_lost);
    (void)fflush(stdout);
    return raise(SIGTERM);
}
