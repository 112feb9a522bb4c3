/* With an argument, it waits in a write, since Linux has yet to boot. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argv;
    for (int job = 0;; job++) {
        nanosleep(&(struct timespec){0, 5000000}, NULL);
        if (argc > 1 && job == 3 && write(STDOUT_FILENO, "stalling\n", 9) < 0) /* stalls */
            return 1;
    }
}
