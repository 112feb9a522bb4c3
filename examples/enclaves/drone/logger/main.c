/* Writes what the planner reports to a sealed log. It waits for Linux freely: nothing waits for it.
 */
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../tls_link.h"
#include "sealed_log.h"

#define KEY_SIZE 32

/* The planner keeps few reports while it has no connection. */
#define RETRY_US 100000

static struct tls_link planner;
static struct sealed_log flight_log;

static void record(const unsigned char *text, size_t size)
{
    while (!sealed_log_append(&flight_log, text, size)) {
        perror("the flight log");
        sleep(1);
    }
}

static void record_session(void)
{
    unsigned char text[LONGEST_RECORD];
    int result;

    while ((result = mbedtls_ssl_read(&planner.session, text, sizeof text)) > 0)
        record(text, (size_t)result);
    result = snprintf((char *)text, sizeof text, "lost the planner: %s\n",
                      result ? tls_explain(result) : "the connection was closed");
    record(text, (size_t)result);
    tls_link_hang_up(&planner);
}

/* Returns when the listening socket fails, as it does when the proxy is replaced. */
static void serve(int listener, bool has_keys)
{
    const struct sockaddr_in address = on_loopback(LOGGER_PORT);

    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, (const struct sockaddr *)&address, sizeof address) || listen(listener, 1))
        return;
    while ((planner.socket.fd = accept(listener, NULL, NULL)) >= 0) {
        if (has_keys)
            record_session();
        else
            close(planner.socket.fd);
    }
}

static bool take_keys(void)
{
    static struct setting key;

    if (!tls_link_init(&planner, MBEDTLS_SSL_IS_SERVER, "PLANNER_CERTIFICATE") ||
        !read_setting("LOG_KEY", &key))
        return false;
    if (key.size != KEY_SIZE) {
        (void)fprintf(stderr, "LOG_KEY must have %d bytes\n", KEY_SIZE);
        return false;
    }
    return sealed_log_start(&flight_log, key.bytes, key.size);
}

int main(void)
{
    /* With no keys it hangs up on every caller, so that the example can be drilled as it stands. */
    bool has_keys = take_keys();

    (void)signal(SIGPIPE, SIG_IGN);
    for (;;) {
        int listener = socket(AF_INET, SOCK_STREAM, 0);

        if (listener >= 0) {
            serve(listener, has_keys);
            close(listener);
        }
        usleep(RETRY_US);
    }
}
