/* Faults at once: inside the library, after a wild jump, or else in its own code. */
#include "../common.h"

static char *volatile nowhere;
static volatile size_t size = 64;

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];

    if (strcmp(name, "in-library") == 0)
        memcpy(nowhere, name, size); /* library */
    else if (strcmp(name, "wild") == 0)
        ((void (*)(void))(uintptr_t)nowhere)(); /* wild */
    else
        *nowhere = 1; /* own */
    return 1;
}
