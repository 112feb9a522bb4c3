/* phoenix LIVES: does file I/O and faults, with its file open and a read in flight. */
#include "../common.h"

#define SHARED_SIZE (4 * RM_PAGE_SIZE)

static volatile int initialised = 5, zeroed;
static char *volatile nowhere;

static bool starts_fresh(void)
{
    char *page;

    return initialised++ == 5 && zeroed++ == 0 && rm_mask_signals(~0U) == 0 &&
           rm_memory_map(16 * RM_PAGE_SIZE, (void **)&page) == 0 && page[0]++ == 0;
}

int main(int argc, char **argv)
{
    uint64_t life = rm_restarts();
    bool fresh = starts_fresh();
    struct rm_completion shared = share(SHARED_SIZE);
    char *memory = shared.memory;

    if (!memory)
        return shared.result;
    fresh = fresh && memory[0] == 0;
    int fd = open_through(memory, "/tmp/ashes", RM_O_RDWR | RM_O_CREAT);
    int pipe = open_through(memory, "/tmp/silent", RM_O_RDWR);
    bool works = survives_a_file(fd, memory, (char)(life + 1));

    rm_submit_read(pipe, memory, 1, RM_CURRENT_OFFSET, 0);
    say("phoenix: life=%lu fresh=%d works=%d fd=%d\n", life, fresh, works, fd);
    while (rm_print_flush())
        rm_wait_period();
    if (life + 1 < number(argv[argc - 1]))
        *nowhere = 1; /* phoenix */
    return 0;
}
