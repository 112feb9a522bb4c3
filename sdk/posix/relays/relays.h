/*
 * Calls that we make for the program. These are linked apart from the layer, because the linker
 * sends only a call between objects to the library that seals files.
 */
#ifndef RM_POSIX_RELAYS_H
#define RM_POSIX_RELAYS_H

/* For `syscall`. */
long rm_any_call(long number, long a, long b, long c, long d, long e, long f);
long rm_relay_faccessat2(int dirfd, const char *path, int mode, int flags);

#endif
