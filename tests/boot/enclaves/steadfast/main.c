/* Keeps text in shared memory and changes it in every job, through all of Linux's lives. */
#include <ringmaster/supervise.h>

#include "../common.h"

#define PAGES 3

static bool is_whole(volatile const uint64_t *words, uint64_t job)
{
    for (size_t page = 0; page < PAGES; page++)
        if (words[page * RM_PAGE_SIZE / sizeof *words + 9] != job + page)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    char *shared = share(PAGES * RM_PAGE_SIZE).memory;
    uint64_t *words = (uint64_t *)shared, proxy = 0, torn = 0, jobs_while_down = 0;

    (void)argv;
    memcpy(shared, "/tmp/written", sizeof "/tmp/written");
    for (uint64_t job = 0;; job++) {
        for (size_t page = 0; page < PAGES; page++)
            words[page * RM_PAGE_SIZE / sizeof *words + 9] = job + page;
        rm_wait_period();
        torn += !is_whole(words, job);
        jobs_while_down += !rm_linux_is_up();
        if (job % 50 == 0)
            rm_printf("line %lu\n", job / 50);
        if (proxy == rm_proxy_number() || !rm_linux_is_up())
            continue;
        proxy = rm_proxy_number();
        int fd = finish(rm_submit_open(shared, RM_O_WRONLY | RM_O_CREAT, 0644, 0));

        say("life%lu: torn=%lu down=%lu wrote=%d\n", rm_linux_restarts(), torn, jobs_while_down,
            finish(rm_submit_write(fd, shared, 12, 0, 0)));
        jobs_while_down = 0;
        if (argc > 1 && rm_linux_restarts() == number(argv[1])) {
            while (rm_print_flush())
                rm_wait_period();
            wait_periods(200);
            rm_restart_linux();
        }
    }
}
