/* A P-256 key, and a certificate for `localhost` that it has signed itself. */
#ifndef IDENTITY_H
#define IDENTITY_H

#include <mbedtls/pk.h>

/* These return 0, or an error of Mbed TLS. Call psa_crypto_init first. */
int identity_make_key(mbedtls_pk_context *key);
/* `size` is the buffer's, and then the certificate's. */
int identity_write_certificate(mbedtls_pk_context *key, unsigned char *buffer, size_t *size);

#endif
