/* Runs a command at Linux's most urgent priority, so that the comparison is fair to Linux. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const struct sched_param most_urgent = {.sched_priority = sched_get_priority_max(SCHED_FIFO)};

    if (argc > 1 && !pthread_setschedparam(pthread_self(), SCHED_FIFO, &most_urgent))
        execvp(argv[1], argv + 1);
    perror("realtime");
    return 1;
}
