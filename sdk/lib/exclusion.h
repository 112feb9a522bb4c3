/*
 * One thread at a time is inside the library. Only a program with tasks or the C library pays for
 * that: task_stacks.c or the POSIX layer then replaces these empty functions.
 */
#ifndef RM_EXCLUSION_H
#define RM_EXCLUSION_H

/* These nest. */
void rm_enter_library(void);
void rm_leave_library(void);

/* After a fault only the handler runs, and no holder will ever leave. */
void rm_seize_library(void);

/* Tells the threads apart, while one is inside. It is 0 for `main`. */
extern int rm_library_user;

#ifndef RM_DEFINES_EXCLUSION
static void rm_no_exclusion(void)
{
}

void rm_enter_library(void) __attribute__((weak, alias("rm_no_exclusion")));
void rm_leave_library(void) __attribute__((weak, alias("rm_no_exclusion")));
void rm_seize_library(void) __attribute__((weak, alias("rm_no_exclusion")));
__attribute__((weak)) int rm_library_user;
#endif

static inline __attribute__((always_inline)) void rm_leave_at_scope_end(const char *unused)
{
    (void)unused;
    rm_leave_library();
}

/* Holds the library until the enclosing block is left. */
#define RM_EXCLUSIVE                                                                               \
    __attribute__((cleanup(rm_leave_at_scope_end), unused)) char exclusive;                        \
    rm_enter_library()

#endif
