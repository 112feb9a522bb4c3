#include "server.h"

#include <err.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/psa_util.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define PATIENCE_MS 5000

void server_configure(mbedtls_ssl_config *settings)
{
    mbedtls_ssl_config_init(settings);
    if (psa_crypto_init() != PSA_SUCCESS ||
        mbedtls_ssl_config_defaults(settings, MBEDTLS_SSL_IS_SERVER, MBEDTLS_SSL_TRANSPORT_STREAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT))
        errx(1, "cannot set up TLS");
    mbedtls_ssl_conf_rng(settings, mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE);
    mbedtls_ssl_conf_read_timeout(settings, PATIENCE_MS);
    /* In TLS 1.3, Mbed TLS 3.6 has no callback for a key that is held elsewhere. */
    mbedtls_ssl_conf_max_tls_version(settings, MBEDTLS_SSL_VERSION_TLS1_2);
}

static bool read_request(mbedtls_ssl_context *tls)
{
    char request[4096] = "";

    for (size_t length = 0; !strstr(request, "\r\n\r\n");) {
        size_t room = sizeof request - 1 - length;
        int count = room ? mbedtls_ssl_read(tls, (unsigned char *)request + length, room) : 0;

        if (count <= 0)
            return false;
        length += (size_t)count;
    }
    return true;
}

static bool send_all(mbedtls_ssl_context *tls, const char *bytes, size_t size)
{
    for (int count; size; bytes += count, size -= (size_t)count)
        if ((count = mbedtls_ssl_write(tls, (const unsigned char *)bytes, size)) < 0)
            return false;
    return true;
}

static void send_page(mbedtls_ssl_context *tls, const char *page)
{
    static char block[16384];
    FILE *file = fopen(page, "r");
    size_t size = (size_t)sprintf(block, "HTTP/1.0 %s\r\nContent-Type: text/html\r\n\r\n",
                                  file ? "200 OK" : "404 Not Found");

    while (size && send_all(tls, block, size))
        size = file ? fread(block, 1, sizeof block, file) : 0;
    if (file)
        (void)fclose(file);
}

void server_run(const mbedtls_ssl_config *settings, const char *port, const char *page)
{
    static const int yes = 1;
    mbedtls_net_context listener, client;
    mbedtls_ssl_context tls;

    (void)signal(SIGPIPE, SIG_IGN);
    mbedtls_ssl_init(&tls);
    if (mbedtls_ssl_setup(&tls, settings) ||
        mbedtls_net_bind(&listener, "0.0.0.0", port, MBEDTLS_NET_PROTO_TCP))
        errx(1, "cannot serve port %s", port);
    printf("web: serving port %s\n", port);
    (void)fflush(stdout);
    for (;;) {
        if (mbedtls_ssl_session_reset(&tls) || mbedtls_net_accept(&listener, &client, 0, 0, 0))
            errx(1, "cannot take a connection");
        setsockopt(client.fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        mbedtls_ssl_set_bio(&tls, &client, mbedtls_net_send, NULL, mbedtls_net_recv_timeout);
        if (read_request(&tls)) {
            send_page(&tls, page);
            mbedtls_ssl_close_notify(&tls);
        }
        mbedtls_net_free(&client);
    }
}
