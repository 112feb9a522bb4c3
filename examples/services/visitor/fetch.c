#include "fetch.h"

#include <err.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/ssl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>

static const mbedtls_ssl_config *client_settings(void)
{
    static mbedtls_ssl_config settings;
    static bool is_ready;

    if (is_ready)
        return &settings;
    if (psa_crypto_init() != PSA_SUCCESS ||
        mbedtls_ssl_config_defaults(&settings, MBEDTLS_SSL_IS_CLIENT, MBEDTLS_SSL_TRANSPORT_STREAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT))
        errx(1, "cannot set up TLS");
    mbedtls_ssl_conf_rng(&settings, mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE);
    mbedtls_ssl_conf_max_tls_version(&settings, MBEDTLS_SSL_VERSION_TLS1_2);
    mbedtls_ssl_conf_authmode(&settings, MBEDTLS_SSL_VERIFY_NONE);
    is_ready = true;
    return &settings;
}

static long exchange(mbedtls_ssl_context *tls, char *text, size_t size)
{
    static const unsigned char request[] = "GET / HTTP/1.0\r\n\r\n";
    static unsigned char block[16384];
    size_t length = 0, kept = 0;
    int count = mbedtls_ssl_write(tls, request, sizeof request - 1);

    while (count > 0 && (count = mbedtls_ssl_read(tls, block, sizeof block)) > 0) {
        for (int i = 0; i < count && kept + 1 < size; i++)
            text[kept++] = (char)block[i];
        length += (size_t)count;
    }
    text[kept] = '\0';
    return count == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY ? (long)length : -1;
}

long fetch(const char *port, char *text, size_t size)
{
    static const int yes = 1;
    mbedtls_net_context server;
    mbedtls_ssl_context tls;
    long length = -1;

    if (mbedtls_net_connect(&server, "127.0.0.1", port, MBEDTLS_NET_PROTO_TCP))
        return -1;
    setsockopt(server.fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    mbedtls_ssl_init(&tls);
    mbedtls_ssl_set_bio(&tls, &server, mbedtls_net_send, mbedtls_net_recv, NULL);
    if (mbedtls_ssl_setup(&tls, client_settings()) == 0)
        length = exchange(&tls, text, size);
    mbedtls_ssl_free(&tls);
    mbedtls_net_free(&server);
    return length;
}
