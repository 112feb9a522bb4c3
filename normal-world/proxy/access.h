/*
 * Linux's `access` answers for the user, and never asks Landlock. A program that chooses a file or
 * a folder by it would choose one that it then can't open. This is only advice, and guards nothing.
 */
#ifndef PROXY_ACCESS_H
#define PROXY_ACCESS_H

#include <stdbool.h>

/* Notes that Landlock allows R_OK, and perhaps W_OK, for this file and whatever is below it. */
void access_note_rule(int file, int modes);

/* Takes the arguments of a faccessat2 that has succeeded. It works under the seccomp filter. */
bool access_is_granted(int dirfd, const char *path, int modes, int flags);

#endif
