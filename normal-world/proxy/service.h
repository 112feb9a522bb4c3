/* What the proxy owes to whichever launcher runs it. */
#ifndef SERVICE_H
#define SERVICE_H

/* Tells systemd, or the init script, that the enclave has its rings. */
void service_announce_ready(void);

#endif
