/* Lines of text to and from a TLS server on loopback. It reconnects after any failure. */
#ifndef CLIENT_H
#define CLIENT_H

#include "../tls_link.h"

struct client {
    uint16_t port;
    struct tls_link link;
    uint32_t next_try_ms;
    unsigned lost_lines;
    char received[128], unsent[2048];
    size_t received_size, unsent_size, being_sent;
};

/* Drops a line that there is no room for, and says so before the next that fits. */
void client_queue(struct client *client, const char *line);

/* Does what can be done now. Returns 0, or the Mbed TLS error that has just ended a session. */
int client_step(struct client *client, uint32_t milliseconds, void (*take_line)(const char *));

#endif
