/*
 * Takes an operator's commands over TLS, with ordinary sockets. It makes a new key at each start,
 * and so needs nothing of Linux. OPERATOR is the SHA-256 of the operator's certificate, in
 * hexadecimal.
 */
#include <mbedtls/net_sockets.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/sha256.h>
#include <mbedtls/ssl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>

#include "commands.h"
#include "identity.h"

#define PORT "4433"
/* It serves one caller at a time, so none may keep it for long. */
#define PATIENCE_MS       10000
#define STRANGERS_SECONDS 30

static mbedtls_pk_context key;
static mbedtls_x509_crt own;
static mbedtls_ssl_config settings;
static mbedtls_ssl_context session;
static struct timespec accepted_at;
static bool is_operator;

/* The handshake has shown that the caller holds this certificate's key. */
static bool is_operators(const mbedtls_x509_crt *certificate)
{
    const char *expected = getenv("OPERATOR");
    unsigned char hash[32];
    char text[2 * sizeof hash + 1];

    if (!expected || !certificate ||
        mbedtls_sha256(certificate->raw.p, certificate->raw.len, hash, false))
        return false;
    for (size_t i = 0; i < sizeof hash; i++)
        (void)snprintf(text + 2 * i, 3, "%02x", hash[i]);
    return strcasecmp(text, expected) == 0;
}

static int receive(void *socket, unsigned char *bytes, size_t size)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!is_operator && now.tv_sec - accepted_at.tv_sec > STRANGERS_SECONDS)
        return MBEDTLS_ERR_SSL_TIMEOUT;
    return mbedtls_net_recv_timeout(socket, bytes, size, PATIENCE_MS);
}

static bool read_line(char *line, size_t size)
{
    for (size_t length = 0; length < size; length++) {
        if (mbedtls_ssl_read(&session, (unsigned char *)line + length, 1) != 1)
            break;
        if (line[length] == '\n') {
            line[length - (length && line[length - 1] == '\r')] = '\0';
            return true;
        }
    }
    return false;
}

static void serve(mbedtls_net_context *socket)
{
    static char reply[REPLY_SIZE + 1];
    char line[128];

    is_operator = false;
    clock_gettime(CLOCK_MONOTONIC, &accepted_at);
    setsockopt(socket->fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){PATIENCE_MS / 1000, 0},
               sizeof(struct timeval));
    mbedtls_ssl_set_bio(&session, socket, mbedtls_net_send, receive, NULL);
    if (mbedtls_ssl_session_reset(&session) || mbedtls_ssl_handshake(&session))
        return;
    is_operator = is_operators(mbedtls_ssl_get_peer_cert(&session));
    while (read_line(line, sizeof line)) {
        run_command(line, is_operator, &own, reply);
        size_t length = strlen(reply);

        reply[length] = '\n';
        if (mbedtls_ssl_write(&session, (unsigned char *)reply, length + 1) < 0)
            break;
    }
    mbedtls_ssl_close_notify(&session);
}

static bool configure(void)
{
    unsigned char certificate[1024];
    size_t size = sizeof certificate;

    if (psa_crypto_init() != PSA_SUCCESS || identity_make_key(&key) ||
        identity_write_certificate(&key, certificate, &size) ||
        mbedtls_x509_crt_parse_der(&own, certificate, size) ||
        mbedtls_ssl_config_defaults(&settings, MBEDTLS_SSL_IS_SERVER, MBEDTLS_SSL_TRANSPORT_STREAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT))
        return false;
    mbedtls_ssl_conf_rng(&settings, mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE);
    mbedtls_ssl_conf_authmode(&settings, MBEDTLS_SSL_VERIFY_OPTIONAL);
    return !mbedtls_ssl_conf_own_cert(&settings, &own, &key) &&
           !mbedtls_ssl_setup(&session, &settings);
}

int main(void)
{
    mbedtls_net_context listener, caller;

    if (!configure() || mbedtls_net_bind(&listener, NULL, PORT, MBEDTLS_NET_PROTO_TCP))
        return 1;
    for (;;) {
        if (mbedtls_net_accept(&listener, &caller, NULL, 0, NULL) == 0) {
            serve(&caller);
            mbedtls_net_free(&caller);
        }
    }
}
