/* The paths and TCP ports that a process may use, as Landlock's rules. */
#ifndef PROXY_LANDLOCK_H
#define PROXY_LANDLOCK_H

#include "paths.h"

/* Gives up unless the kernel can enforce all that the rules say. */
void landlock_require(void);

/* Returns the descriptor of the rules. */
int landlock_prepare(const struct grants *grants, const struct settings *settings);

/* Binds the calling thread, and those that it starts later. */
void landlock_enter(int rules);

#endif
