/* The supervisor prepares the sandbox once, and each I/O process then enters it. */
#ifndef PROXY_SANDBOX_H
#define PROXY_SANDBOX_H

#include "account.h"
#include "paths.h"
#include "settings.h"

struct sandbox {
    const struct settings *settings;
    struct account account;
    struct grants grants;
    /* Each is the folder of the settings' `unix_listen` path with the same index. */
    int socket_folders[MAX_PORTS];
    int rules; /* Landlock's */
    /* This is -1 if the proxy has neither ports nor a memory limit. */
    int cgroup;
};

/* This needs root. It also opens the standard streams. */
void sandbox_prepare(struct sandbox *sandbox, const struct settings *settings);

/* Call these as root, in a child of the supervisor that has no other thread yet. */
void sandbox_drop_privileges(const struct sandbox *sandbox);
void sandbox_enter(const struct sandbox *sandbox);

#endif
