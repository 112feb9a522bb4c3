/* The server's certificate and key. Only the enclave `keys` has the key itself. */
#ifndef SIGNER_H
#define SIGNER_H

#include <mbedtls/ssl.h>

/* Fills in the certificate, and has those settings sign each handshake with its key. */
void signer_attach(mbedtls_ssl_config *settings, mbedtls_x509_crt *certificate);

#endif
