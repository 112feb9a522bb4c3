/* Does what its name says. */
#include "../common.h"

static volatile int signalled, lives = 1;

static void note(int signal)
{
    signalled = signal;
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];

    if (strcmp(name, "exits") == 0)
        return 40 + ++lives;
    if (strcmp(name, "faults") == 0)
        *(volatile int *)RM_IMAGE_BASE = 0; /* child */
    if (strcmp(name, "obeys") == 0) {
        rm_on_signal(RM_SIGUSR1, note);
        rm_wait_event(RM_NEVER);
        return signalled;
    }
    for (;;) {
        if (rm_proxy_number())
            say("%s: now=%lu\n", name, rm_now_ns());
        rm_wait_period();
    }
}
