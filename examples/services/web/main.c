/* Serves HTTPS with a key that an enclave holds. */
#include <err.h>
#include <mbedtls/pem.h>
#include <unistd.h>

#include "server.h"
#include "signer.h"

/* Nobody else has signed it, so a client must be given it by a way that it trusts. */
static void print_certificate(const mbedtls_x509_crt *certificate)
{
    unsigned char text[2048];
    size_t size;

    if (mbedtls_pem_write_buffer("-----BEGIN CERTIFICATE-----\n", "-----END CERTIFICATE-----\n",
                                 certificate->raw.p, certificate->raw.len, text, sizeof text,
                                 &size))
        errx(1, "cannot encode the certificate");
    /* stdio may write line by line, and other services' lines would then land in between. */
    if (write(STDOUT_FILENO, text, size - 1) < 0)
        warn("cannot print the certificate");
}

int main(void)
{
    static mbedtls_ssl_config settings;
    static mbedtls_x509_crt certificate;

    server_configure(&settings);
    signer_attach(&settings, &certificate);
    print_certificate(&certificate);
    server_run(&settings, "443", "/var/lib/web/index.html");
}
