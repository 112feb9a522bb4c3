/* Gets the web server's page through its port, and then tries for its enclave and its folder. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <tee_client_api.h>
#include <unistd.h>

#include "../../enclaves/tls-keys/commands.h"
#include "fetch.h"

#define PAGE     "/var/lib/web/index.html"
#define TRIES    300
#define PAUSE_US 100000

static void fetch_page(void)
{
    char answer[256];

    for (int tries = TRIES; tries--; usleep(PAUSE_US)) {
        const char *body = fetch("443", answer, sizeof answer) > 0 ? strstr(answer, "\r\n\r\n") : 0;

        if (body) {
            printf("visitor: over TLS: %s", body + strlen("\r\n\r\n"));
            return;
        }
    }
    puts("visitor: the web server doesn't answer");
}

static void call_enclave(void)
{
    static const TEEC_UUID keys = KEYS_UUID;
    TEEC_Context context;
    TEEC_Session session;
    TEEC_Result result = TEEC_InitializeContext(NULL, &context);

    result = result ?: TEEC_OpenSession(&context, &session, &keys, TEEC_LOGIN_PUBLIC, 0, 0, 0);
    if (result == TEEC_ERROR_ACCESS_DENIED)
        puts("visitor: the enclave is refused: TEEC_ERROR_ACCESS_DENIED");
    else
        printf("visitor: the enclave is NOT refused: result %#x\n", result);
}

int main(void)
{
    fetch_page();
    call_enclave();
    if (open(PAGE, O_RDONLY) < 0 && errno == EACCES)
        printf("visitor: " PAGE " is refused to user %u: %s\n", geteuid(), strerror(errno));
    else
        puts("visitor: " PAGE " is NOT refused");
    return 0;
}
