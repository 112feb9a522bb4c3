/* For `ring` programs, so that the fault is reported by name, at the caller's line. */
#include <ringmaster.h>

#include "ring/assert.h"
#include "ring/stdlib.h"

/* A program that never prints is spared the queue and the formatting. */
#pragma weak rm_printf

/* A program may have its own. */
__attribute__((weak)) void abort(void)
{
    rm_abort(RM_FAILURE_ABORT, __builtin_return_address(0));
}

__attribute__((weak)) void __assert_fail(const char *condition, const char *file, int line,
                                         const char *function)
{
    if (rm_printf)
        rm_printf("Assertion failed: %s (%s: %s: %d)\n", condition, file, function, line);
    rm_abort(RM_FAILURE_ASSERT, __builtin_return_address(0));
}
