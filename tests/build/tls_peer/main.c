/*
 * Connects to a port on the loopback, and echoes one message over TLS:
 *   tls_peer PORT client CERTIFICATE HOST_NAME
 *   tls_peer PORT server CERTIFICATE KEY
 */
#include <mbedtls/ctr_drbg.h>
#include <mbedtls/entropy.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>
#include <mbedtls/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PEM(text) (const unsigned char *)(text), strlen(text) + 1

static mbedtls_entropy_context entropy;
static mbedtls_ctr_drbg_context generator;
static mbedtls_x509_crt certificate;
static mbedtls_pk_context key;
static mbedtls_ssl_config settings;
static mbedtls_ssl_context session;
static mbedtls_net_context connection;

static int checked(int result)
{
    char text[200];

    if (result >= 0)
        return result;
    mbedtls_strerror(result, text, sizeof text);
    puts(text);
    exit(1);
}

static void configure(int is_client, const char *certificate_text, const char *name_or_key)
{
    checked(psa_crypto_init());
    mbedtls_entropy_init(&entropy);
    mbedtls_ctr_drbg_init(&generator);
    checked(mbedtls_ctr_drbg_seed(&generator, mbedtls_entropy_func, &entropy, NULL, 0));
    checked(mbedtls_x509_crt_parse(&certificate, PEM(certificate_text)));
    checked(mbedtls_ssl_config_defaults(&settings,
                                        is_client ? MBEDTLS_SSL_IS_CLIENT : MBEDTLS_SSL_IS_SERVER,
                                        MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT));
    mbedtls_ssl_conf_rng(&settings, mbedtls_ctr_drbg_random, &generator);
    if (is_client) {
        mbedtls_ssl_conf_ca_chain(&settings, &certificate, NULL);
        checked(mbedtls_ssl_set_hostname(&session, name_or_key));
    } else {
        checked(mbedtls_pk_parse_key(&key, PEM(name_or_key), NULL, 0, mbedtls_ctr_drbg_random,
                                     &generator));
        checked(mbedtls_ssl_conf_own_cert(&settings, &certificate, &key));
    }
    checked(mbedtls_ssl_setup(&session, &settings));
}

int main(int argc, char **argv)
{
    unsigned char message[100];

    if (argc != 5) {
        printf("Mbed TLS %x\n", mbedtls_version_get_number() >> 16);
        return 0;
    }
    configure(strcmp(argv[2], "client") == 0, argv[3], argv[4]);
    checked(mbedtls_net_connect(&connection, "127.0.0.1", argv[1], MBEDTLS_NET_PROTO_TCP));
    mbedtls_ssl_set_bio(&session, &connection, mbedtls_net_send, mbedtls_net_recv, NULL);
    checked(mbedtls_ssl_handshake(&session));
    int size = checked(mbedtls_ssl_read(&session, message, sizeof message));

    checked(mbedtls_ssl_write(&session, message, (size_t)size));
    return 0;
}
