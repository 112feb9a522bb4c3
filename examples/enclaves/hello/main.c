/* Prints its arguments on one line each period. */
#include <ringmaster.h>
#include <string.h>

/* The arguments always fit: `ringmaster check` limits them to less than this. */
static char line[RM_PRINT_CAPACITY];

int main(int argc, char **argv)
{
    size_t length = 0;

    for (int i = 1; i < argc; i++) {
        if (i > 1)
            line[length++] = ' ';
        memcpy(line + length, argv[i], strlen(argv[i]));
        length += strlen(argv[i]);
    }
    line[length++] = '\n';

    for (;;) {
        /* If Linux falls too far behind, this drops the line. It never waits. */
        rm_print(line, length);
        rm_wait_period();
    }
}
