/* For gdb. As `spinner` it never leaves the lines on which its twin has breakpoints. */
#include <ringmaster.h>
#include <string.h>

static volatile int rounds;
static int *volatile nowhere;
static const char *volatile who;

__attribute__((noinline)) static void count(void)
{
    rounds++;
}

int main(int argc, char **argv)
{
    who = argv[argc - 1];
    for (;;) {
        count();
        if (strcmp(who, "spinner") == 0)
            continue;
        rm_wait_period();
        if (rounds == 1000)
            *nowhere = 1; /* faults */
    }
}
