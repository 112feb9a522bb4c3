/* What the program has learnt or set of its identity is kept, for calls that don't ask Linux. */
#ifndef POSIX_IDENTITY_H
#define POSIX_IDENTITY_H

#include <stdbool.h>

/* This is what umask has last set. */
extern unsigned creation_mask;

/* Returns whether this is 0, or what getpid has last returned. */
bool is_own_process(int id);

#endif
