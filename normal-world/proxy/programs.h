/* Finds the program that a proxy brings: the newest update, or else the one in the image. */
#ifndef PROXY_PROGRAMS_H
#define PROXY_PROGRAMS_H

#include <limits.h>

#include "settings.h"

/* The I/O process exits with this plus the errno with which the secure OS has refused an update. */
#define EXIT_UPDATE_REFUSED 128

struct program {
    char path[PATH_MAX];
    bool is_update;
};

void programs_choose(const struct settings *settings, struct program *program);

/* Says why, and renames the update so that it is not chosen again. It needs root. */
void programs_set_aside(const struct program *program, int error);

#endif
