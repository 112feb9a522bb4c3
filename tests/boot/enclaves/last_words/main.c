/*
 * Prints numbered lines and faults, in two lives. With an argument, it first waits for a proxy.
 * With two, its lines are long, and fill the shared page as well as the queue. With LINGER, it
 * waits to be killed.
 */
#include <ringmaster.h>

int main(int argc, char **argv)
{
    int life = (int)rm_restarts();

    if (life == 2)
        return 0;
    rm_printf("%s %d\n", argv[0], 20 * life);
    while (argc > 1 && rm_print_flush())
        rm_wait_period();
    for (int line = 1; line < 20; line++)
        rm_printf("%*s %d\n", argc < 3 ? 0 : line == 1 ? 3000 : 200, argv[0], 20 * life + line);
    while (rm_getenv("LINGER"))
        rm_wait_period();
    *(volatile int *)8 = 1;
    return 1;
}
