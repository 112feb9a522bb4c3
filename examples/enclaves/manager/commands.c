#include "commands.h"

#include <mbedtls/sha256.h>
#include <ringmaster/attest.h>
#include <ringmaster/network.h>
#include <ringmaster/supervise.h>
#include <stdio.h>
#include <string.h>

#define ATTEST "attest "

/* The statement covers the certificate, and so shows that this enclave is at the end of the line.
 */
static int attest(const char *challenge, const mbedtls_x509_crt *own, char *reply)
{
    static struct rm_statement statement;
    mbedtls_sha256_context hash;
    uint8_t nonce[RM_NONCE_SIZE];

    _Static_assert(2 * sizeof statement < REPLY_SIZE, "a reply must hold it");
    mbedtls_sha256_init(&hash);
    int status = mbedtls_sha256_starts(&hash, false);

    status = status ?: mbedtls_sha256_update(&hash, own->raw.p, own->raw.len);
    status = status ?: mbedtls_sha256_update(&hash, (const uint8_t *)challenge, strlen(challenge));
    status = status ?: mbedtls_sha256_finish(&hash, nonce);
    status = status ?: rm_attest(nonce, &statement);
    for (size_t i = 0; status == 0 && i < sizeof statement; i++)
        (void)snprintf(reply + 2 * i, 3, "%02x", ((const uint8_t *)&statement)[i]);
    return status;
}

void run_command(const char *line, bool is_from_operator, const mbedtls_x509_crt *own,
                 char reply[REPLY_SIZE])
{
    int status = 0;

    (void)snprintf(reply, REPLY_SIZE, "done");
    if (strncmp(line, ATTEST, strlen(ATTEST)) == 0)
        status = attest(line + strlen(ATTEST), own, reply);
    else if (strcmp(line, "status") == 0)
        (void)snprintf(reply, REPLY_SIZE, "Linux is %s, after %lu restarts",
                       rm_linux_is_up() ? "up" : "down", rm_linux_restarts());
    else if (!is_from_operator)
        status = -RM_EPERM;
    else if (strcmp(line, "cut") == 0 || strcmp(line, "reconnect") == 0)
        status = rm_network_cut_linux(strcmp(line, "cut") == 0);
    else
        status = strcmp(line, "restart") == 0 ? rm_restart_linux() : -RM_EINVAL;
    if (status)
        (void)snprintf(reply, REPLY_SIZE, "refused: %s", strerror(-status));
}
