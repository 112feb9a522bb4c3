/* These replace musl's, so that the fault is reported by name, at the caller's line. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "../layer/core/common.h"
#include "../layer/syscalls/process.h"

/* In one write, a line can't mix with another enclave's on the console. */
void rm_buffer_last_line(void)
{
    static char line[512];

    (void)fflush(stderr);
    (void)setvbuf(stderr, line, _IOLBF, sizeof line);
}

void rm_abort(enum rm_failure failure, const void *caller)
{
    process_abort(failure, caller);
}

/* A program may have its own. */
__attribute__((weak)) void abort(void)
{
    rm_abort(RM_FAILURE_ABORT, __builtin_return_address(0));
}

__attribute__((weak)) void __assert_fail(const char *condition, const char *file, int line,
                                         const char *function)
{
    rm_buffer_last_line();
    (void)fprintf(stderr, "Assertion failed: %s (%s: %s: %d)\n", condition, file, function, line);
    rm_abort(RM_FAILURE_ASSERT, __builtin_return_address(0));
}
