/* Times HTTPS requests to each port in turn, one after the other, each with a whole handshake. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../../../examples/services/visitor/fetch.c" /* NOLINT(bugprone-suspicious-include) */

#define ROUNDS   3
#define REQUESTS 20
#define PAUSE_US 100000

static long long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static bool answers(const char *port)
{
    char start[sizeof "HTTP/1.0 200"];

    return fetch(port, start, sizeof start) > 0 && strcmp(start, "HTTP/1.0 200") == 0;
}

static void time_requests(const char *port)
{
    long long start = now(CLOCK_MONOTONIC), own_start = now(CLOCK_PROCESS_CPUTIME_ID);

    for (int i = 0; i < REQUESTS; i++)
        if (!answers(port))
            errx(1, "a request to port %s has failed", port);

    long long own = now(CLOCK_PROCESS_CPUTIME_ID) - own_start, whole = now(CLOCK_MONOTONIC) - start;

    printf("port %s: whole %lld client %lld\n", port, whole / REQUESTS, own / REQUESTS);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        while (!answers(argv[i]))
            usleep(PAUSE_US);
    /* The proxy's poller has then gone to sleep. */
    sleep(2);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 1; i < argc; i++)
            time_requests(argv[i]);
    puts("all requests are made");
    return 0;
}
