/* Usage: cases NUMBER. The case sees no argument. */
#include <stdlib.h>

#include "cases.h"

int main(int argc, char **argv, char **envp)
{
    if (argc != 2)
        return 2;
    int number = (int)strtol(argv[1], NULL, 10);

    argv[1] = NULL;
    return cases[number](1, argv, envp);
}
