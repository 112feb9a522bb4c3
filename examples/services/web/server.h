/* A small HTTPS server. It takes one connection at a time, and answers each request with one page.
 */
#ifndef SERVER_H
#define SERVER_H

#include <mbedtls/ssl.h>

/* The settings then lack only a certificate and its key. */
void server_configure(mbedtls_ssl_config *settings);

__attribute__((noreturn)) void server_run(const mbedtls_ssl_config *settings, const char *port,
                                          const char *page);

#endif
