/* This makes the calls of <ringmaster/abi/calls.h>, with the rights of the calling process. */
#ifndef PROXY_CALLS_H
#define PROXY_CALLS_H

#include <stdbool.h>
#include <sys/un.h>

#include <ringmaster/abi/calls.h>

/*
 * Returns the call's result, or a negated errno. RM_CALL_END does nothing here, since only the
 * caller knows which files are the enclave's.
 */
int32_t call_perform(const struct rm_call *call);

/* Makes RM_CALL_UNIX_CONNECT or RM_CALL_UNIX_LISTEN. Returns -1, and sets errno, if that fails. */
int call_open_unix_socket(int model, const struct sockaddr_un *address, bool listens);

/* If this is set, `access` must have its consent too. */
extern bool (*call_sandbox_allows)(int dirfd, const char *path, int modes, int flags);

#endif
