/* The example's web server, with the enclave's code and its key in its own process. */
#include "../../../examples/enclaves/tls-keys/identity.c" /* NOLINT(bugprone-suspicious-include) */
#include "../../../examples/services/web/server.c"        /* NOLINT(bugprone-suspicious-include) */

int main(int argc, char **argv)
{
    static mbedtls_ssl_config settings;
    static mbedtls_x509_crt certificate;
    static mbedtls_pk_context key;
    unsigned char der[1024];
    size_t size = sizeof der;

    if (argc != 3)
        errx(2, "give it a port and a page");
    server_configure(&settings);
    if (identity_make_key(&key) || identity_write_certificate(&key, der, &size) ||
        mbedtls_x509_crt_parse_der(&certificate, der, size) ||
        mbedtls_ssl_conf_own_cert(&settings, &certificate, &key))
        errx(1, "cannot make a key");
    server_run(&settings, argv[1], argv[2]);
}
