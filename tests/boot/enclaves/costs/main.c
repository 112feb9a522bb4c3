/* Times the kernel's longest call: mapping pages of a region that is the last of the table. */
#include <ringmaster/abi/memory.h>

#include "../common.h"

#define SIZE (256 * RM_PAGE_SIZE)

int main(int argc, char **argv)
{
    struct rm_completion done;

    /* The rings, standard output and the timed region take the other three. */
    for (int i = 0; i < RM_MAX_REGIONS - 3; i++)
        share(RM_PAGE_SIZE);
    rm_submit_share(SIZE, 0);
    uint64_t took = 0;

    for (int status = -RM_EAGAIN; status != 0;) {
        rm_wait_period();
        uint64_t start = rm_now_ns();

        status = rm_next_completion(&done);
        took = rm_now_ns() - start;
    }
    rm_printf("%s: result=%d page_ns=%lu\n", argv[argc - 1], done.result,
              took / (SIZE / RM_PAGE_SIZE));
    return 0;
}
