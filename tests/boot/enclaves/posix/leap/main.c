/* With the heap full, makes one frame that would reach far beyond a guard page. */
#include <stdlib.h>

int main(int argc, char **argv)
{
    size_t size = strtoul(argv[argc - 1], NULL, 10);
    static void **volatile last;

    for (void **block; (block = malloc(1024)); last = block)
        *block = last;
    volatile char frame[size];

    frame[0] = 1;
    return frame[0];
}
