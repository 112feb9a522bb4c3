/* For `ring` programs. C++ also gives it the destructor of each local static. */
#include <stdatomic.h>

#include "ring/stdlib.h"

#define MOST_FUNCTIONS 32

static void (*functions[MOST_FUNCTIONS])(void);
static atomic_uint count;

int atexit(void (*function)(void))
{
    unsigned place = count;

    do {
        if (place == MOST_FUNCTIONS)
            return -1;
    } while (!atomic_compare_exchange_weak(&count, &place, place + 1));
    functions[place] = function;
    return 0;
}

/* It is linked after the program, so it runs before the program's own destructors. */
__attribute__((destructor)) static void call_them(void)
{
    while (count) {
        void (*function)(void) = functions[--count];

        /* A task may have been preempted before it filled its place. */
        if (function)
            function();
    }
}
