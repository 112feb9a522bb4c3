/* Prints a numbered line in each job, and keeps a read in flight that only a proxy's death ends. */
#include "../common.h"

static void print_a_line_and_wait(void)
{
    static uint64_t line;

    line += rm_printf("line %lu\n", line) > 0;
    rm_wait_period();
}

static void see_through(const char *request)
{
    struct rm_completion done;

    while (rm_next_completion(&done) != 0)
        print_a_line_and_wait();
    rm_printf("%s ended with %d\n", request, done.result);
}

int main(int argc, char **argv)
{
    char *memory = share(RM_PAGE_SIZE).memory;
    char path[32];

    (void)snprintf(path, sizeof path, "/tmp/%s.data", argv[argc - 1]);
    for (;;) {
        uint64_t proxy = rm_proxy_number();
        int fd = open_through(memory, path, RM_O_RDWR | RM_O_CREAT);
        bool works = survives_a_file(fd, memory, (char)proxy);
        int pipe = open_through(memory, "/tmp/silent", RM_O_RDWR);

        rm_submit_read(pipe, memory, 1, RM_CURRENT_OFFSET, 0);
        rm_printf("proxy %lu works=%d\n", proxy, works);
        see_through("read");
        rm_submit_close(-1, 0);
        see_through("close");
        while (rm_proxy_number() == proxy)
            print_a_line_and_wait();
    }
}
