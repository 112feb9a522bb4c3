/* An HTTPS client for the loopback. It checks the handshake's signature, but not who the server is.
 */
#ifndef FETCH_H
#define FETCH_H

#include <stddef.h>

/* Returns the length of the answer, of which `text` gets what fits, or -1 if there is none. */
long fetch(const char *port, char *text, size_t size);

#endif
