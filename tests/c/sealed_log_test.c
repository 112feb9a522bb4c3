/* Logs 30 lines in the working directory, where Linux tears some writes and disowns others. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>

#include <psa/crypto.h>

#include "../../examples/enclaves/drone/logger/sealed_log.h"

psa_status_t psa_generate_random(uint8_t *output, size_t output_size)
{
    return getentropy(output, output_size);
}

int __wrap_fdatasync(int file)
{
    static int calls;

    (void)file;
    errno = EIO;
    return ++calls % 11 ? 0 : -1;
}

int main(void)
{
    static const unsigned char key[32];
    struct sealed_log log;

    if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR ||
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){180, 180}) ||
        !sealed_log_start(&log, key, sizeof key))
        return 1;
    for (int line = 0; line < 30; line++) {
        char text[16];
        int size = snprintf(text, sizeof text, "line %d\n", line);

        while (!sealed_log_append(&log, (unsigned char *)text, (size_t)size))
            continue;
    }
    return 0;
}
