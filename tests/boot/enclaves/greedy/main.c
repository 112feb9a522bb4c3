/* Never yields, and is in the kernel for most of its budget. */
#include <ringmaster.h>

static void ignore(int signal)
{
}

int main(void)
{
    rm_on_signal(RM_SIGALRM, ignore);
    for (unsigned round = 0;; round++) {
        struct rm_completion done;
        char bytes[8];
        void *page;

        rm_set_alarm(rm_now_ns() + round % 30 * 1000UL);
        rm_random(bytes, sizeof bytes);
        rm_memory_map(1, &page);
        rm_memory_unmap(page, 1);
        if (round % 64 == 0 && rm_next_completion(&done) != -RM_ENODEV)
            rm_submit_close(-1, 0);
    }
}
