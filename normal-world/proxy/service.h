/* What the proxy owes to whichever launcher runs it. */
#ifndef SERVICE_H
#define SERVICE_H

/* Gives up root for the user's own IDs and groups. Returns 0, or a negated errno. */
int service_become(const char *user);

/* Tells systemd, or the init script, that the enclave has its rings. */
void service_announce_ready(void);

#endif
