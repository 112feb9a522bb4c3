/* What the proxy owes to whichever launcher runs it. */
#ifndef SERVICE_H
#define SERVICE_H

/* Opens a standard stream on a file, and makes an output's folders. Returns 0, or -1 with errno. */
int service_redirect(int stream, const char *path);

/* Tells systemd, or the init script, that the enclave has its rings. */
void service_announce_ready(void);

#endif
