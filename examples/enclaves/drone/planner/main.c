/*
 * Flies to the objectives that a ground station sends, and round whatever is in the way. It tells
 * the ground station and the logger how it goes. Nothing here is particular to an enclave.
 */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "client.h"
#include "flight.h"

#define REPORT_MS 250

static struct client ground = {.port = GROUND_PORT}, logger = {.port = LOGGER_PORT};

__attribute__((format(printf, 1, 2))) static void report(const char *format, ...)
{
    char line[192];
    va_list values;

    va_start(values, format);
    (void)vsnprintf(line, sizeof line, format, values);
    va_end(values);
    client_queue(&ground, line);
    client_queue(&logger, line);
}

/* "NUMBER NORTH EAST", counting from 0, in metres from the start. */
static void take_objective(const char *line)
{
    char *number_end, *north_end, *end;
    unsigned number = (unsigned)strtoul(line, &number_end, 10);
    struct point place;

    place.north = strtof(number_end, &north_end);
    place.east = strtof(north_end, &end);
    if (end > north_end && !*end && isfinite(place.north) && isfinite(place.east))
        flight_add_objective(number, place);
    report("objectives %u", flight_status().objectives);
}

static void ignore(const char *line)
{
    (void)line;
}

static void keep_in_touch(void)
{
    static uint32_t last_report_ms;
    struct flight_status now = flight_status();

    if (now.has_position && now.milliseconds - last_report_ms >= REPORT_MS) {
        last_report_ms = now.milliseconds;
        report("position %" PRIu32 " ms %ld %ld cm", now.milliseconds,
               lroundf(now.position.north * 100), lroundf(now.position.east * 100));
    }
    int error = client_step(&ground, now.milliseconds, take_objective);

    if (error == MBEDTLS_ERR_SSL_INVALID_MAC)
        report("the ground station's traffic was altered");
    else if (error)
        report("lost the ground station: %s", tls_explain(error));
    if ((error = client_step(&logger, now.milliseconds, ignore)))
        report("lost the logger: %s", tls_explain(error));
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: planner SERIAL-PORT\n", stderr);
        return 2;
    }
    if (!flight_start(argv[1])) {
        perror(argv[1]);
        return 1;
    }
    (void)signal(SIGPIPE, SIG_IGN);
    /* With no keys it takes no objectives, but still holds the drone where it is. */
    bool has_keys = tls_link_init(&ground.link, MBEDTLS_SSL_IS_CLIENT, "GROUND_CERTIFICATE") &&
                    tls_link_init(&logger.link, MBEDTLS_SSL_IS_CLIENT, "LOGGER_CERTIFICATE");

    for (;;) {
        if (has_keys)
            keep_in_touch();
        pause();
    }
}
