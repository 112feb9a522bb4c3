/* Landlock restricts the paths and TCP ports that a process may use. */
#ifndef PROXY_LANDLOCK_H
#define PROXY_LANDLOCK_H

#include "paths.h"

/* Exits unless the kernel can enforce all of the rules. */
void landlock_require(void);

/* Returns the descriptor of the rules. */
int landlock_prepare(const struct grants *grants, const struct settings *settings);

/* Restricts the calling thread, and those that it starts later. */
void landlock_enter(int rules);

/* Lets the caller make sockets only in these folders, whatever links it meets on the way. */
void landlock_limit_binding(const int *folders, size_t count);

#endif
