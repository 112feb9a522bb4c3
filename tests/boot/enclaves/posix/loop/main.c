/* A control loop that prints in every period, and reports on /dev/uart1. */
#include <fcntl.h>
#include <poll.h>
#include <ringmaster.h>
#include <stdio.h>
#include <unistd.h>

#define REPORT_EVERY 50

int main(void)
{
    int uart = open("/dev/uart1", O_RDWR | O_NONBLOCK);
    unsigned printed = 0, refused = 0;
    unsigned char typed = 0;

    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    for (unsigned period = 1;; period++) {
        rm_wait_period();
        if (printf("line %-500u\n", printed) < 0)
            refused++;
        else
            printed++;
        if (poll(&(struct pollfd){uart, POLLIN, 0}, 1, 0) == 1 && read(uart, &typed, 1) != 1)
            return 1;
        if (period % REPORT_EVERY)
            continue;
        struct rm_stats stats = rm_get_stats();

        dprintf(uart,
                "loop: printed=%u refused=%u typed=%u proxy=%lu overruns=%lu misses=%lu"
                " response=%lu\n",
                printed, refused, typed, rm_proxy_number(), stats.overruns, stats.misses,
                stats.worst_response_ns);
    }
}
