/*
 * TLS 1.3 between two parties that know each other's certificates. Those and the key are in the
 * environment, as base64 of DER. An enclave's environment is in the firmware, out of Linux's sight.
 */
#ifndef TLS_LINK_H
#define TLS_LINK_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mbedtls/base64.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/ssl.h>

#define GROUND_PORT 5760
#define LOGGER_PORT 5761

struct tls_link {
    mbedtls_ssl_context session;
    mbedtls_ssl_config settings;
    mbedtls_x509_crt own, peer;
    mbedtls_pk_context key;
    mbedtls_net_context socket;
};

struct setting {
    unsigned char bytes[768];
    size_t size;
};

static inline bool read_setting(const char *name, struct setting *setting)
{
    const char *text = getenv(name);

    if (text && !mbedtls_base64_decode(setting->bytes, sizeof setting->bytes, &setting->size,
                                       (const unsigned char *)text, strlen(text)))
        return true;
    (void)fprintf(stderr, "%s is not set, or not base64; `make drone` makes the keys\n", name);
    return false;
}

static inline const char *tls_explain(int error)
{
    static char text[128];

    mbedtls_strerror(error, text, sizeof text);
    return text;
}

static inline struct sockaddr_in on_loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* `role` is MBEDTLS_SSL_IS_CLIENT or _SERVER, and `peer_variable` has the one certificate to trust.
 */
static inline bool tls_link_init(struct tls_link *link, int role, const char *peer_variable)
{
    struct setting own, key, peer;
    mbedtls_ssl_config *settings = &link->settings;

    if (!read_setting("CERTIFICATE", &own) || !read_setting("KEY", &key) ||
        !read_setting(peer_variable, &peer))
        return false;
    mbedtls_ssl_init(&link->session);
    mbedtls_ssl_config_init(settings);
    mbedtls_x509_crt_init(&link->own);
    mbedtls_x509_crt_init(&link->peer);
    mbedtls_pk_init(&link->key);
    mbedtls_net_init(&link->socket);
    if (psa_crypto_init() || mbedtls_x509_crt_parse_der(&link->own, own.bytes, own.size) ||
        mbedtls_x509_crt_parse_der(&link->peer, peer.bytes, peer.size) ||
        mbedtls_pk_parse_key(&link->key, key.bytes, key.size, NULL, 0, mbedtls_psa_get_random,
                             MBEDTLS_PSA_RANDOM_STATE) ||
        mbedtls_ssl_config_defaults(settings, role, MBEDTLS_SSL_TRANSPORT_STREAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT) ||
        mbedtls_ssl_conf_own_cert(settings, &link->own, &link->key)) {
        (void)fprintf(stderr, "CERTIFICATE, KEY or %s is not valid\n", peer_variable);
        return false;
    }
    mbedtls_ssl_conf_min_tls_version(settings, MBEDTLS_SSL_VERSION_TLS1_3);
    mbedtls_ssl_conf_authmode(settings, MBEDTLS_SSL_VERIFY_REQUIRED);
    mbedtls_ssl_conf_ca_chain(settings, &link->peer, NULL);
    mbedtls_ssl_conf_rng(settings, mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE);
    mbedtls_ssl_set_bio(&link->session, &link->socket, mbedtls_net_send, mbedtls_net_recv, NULL);
    /* The peer's own certificate is pinned, so its name adds nothing. */
    return !mbedtls_ssl_setup(&link->session, settings) &&
           !mbedtls_ssl_set_hostname(&link->session, NULL);
}

static inline void tls_link_hang_up(struct tls_link *link)
{
    mbedtls_net_close(&link->socket);
    if (mbedtls_ssl_session_reset(&link->session))
        abort();
}

#endif
