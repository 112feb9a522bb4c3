/* For calibration: calls CONSOLE CHILD makes the kernel's longest calls, with its tables full. */
#include <ringmaster.h>
#include <ringmaster/channel.h>
#include <string.h>

#define LARGE_REGION (256 * RM_PAGE_SIZE)

static void share(size_t size)
{
    struct rm_completion done = {0};

    while (!done.memory) {
        while (rm_submit_share(size, 0) != 0)
            rm_wait_period();
        while (rm_next_completion(&done) != 0)
            rm_wait_period();
    }
}

static void ignore(int signal)
{
}

int main(int argc, char **argv)
{
    /* The rings, standard output and the large one take the other three. */
    for (int i = 0; i < RM_MAX_REGIONS - 3; i++)
        share(RM_PAGE_SIZE);
    share(LARGE_REGION);
    rm_on_signal(RM_SIGALRM, ignore);
    int outwards = rm_channel_open("outwards");
    int inwards = rm_channel_open("inwards");

    /* The child's jobs show the composer that all of the above has happened. */
    for (int child = rm_spawn(argv[2]), round = 0;; round++) {
        struct rm_ending ending;
        char bytes[16];
        void *page;

        rm_set_alarm(0);
        rm_random(bytes, sizeof bytes);
        rm_memory_map(1, &page);
        rm_memory_unmap(page, 1);
        rm_device_write(rm_device_open(argv[1]), memset(bytes, '\r', sizeof bytes), sizeof bytes);
        rm_channel_send(outwards, bytes, sizeof bytes);
        rm_channel_receive(inwards, bytes, sizeof bytes, NULL);
        if (round % 32 == 31) {
            rm_signal_child(child, RM_SIGKILL);
            rm_reap(child, &ending);
            child = rm_spawn(argv[2]);
        }
    }
}
