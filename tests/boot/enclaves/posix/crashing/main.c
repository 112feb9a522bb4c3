/* Writes numbered lines to two streams faster than Linux takes them, and faults, in two lives. */
#include <ringmaster.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int life = (int)rm_restarts();

    (void)argc;
    for (int line = 0; line < 20 && life < 2; line++)
        dprintf(1 + line % 2, "%s %d\n", argv[0], 20 * life + line);
    if (life < 2)
        *(volatile int *)8 = 1;
    return 0;
}
