/* It has no `shared_memory`, so it exits with the line of its first failed check, or with 0. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../expect.h"

int main(void)
{
    char first[32], second[32], text[32];
    int random = open("/dev/urandom", O_RDONLY);

    EXPECT(read(random, first, sizeof first) == sizeof first);
    EXPECT(read(random, second, sizeof second) == sizeof second);
    EXPECT(memcmp(first, second, sizeof first) != 0);

    EXPECT_ERROR(open("/tmp/file", O_RDONLY), ENODEV);
    EXPECT_ERROR(open("/dev/uart1", O_RDWR), ENODEV); /* it is another's */
    EXPECT_ERROR(write(STDOUT_FILENO, "x", 1), ENODEV);
    EXPECT(puts("unheard") == EOF || fflush(stdout) == EOF);

    int64_t start = now(CLOCK_MONOTONIC);

    EXPECT(usleep(50000) == 0);
    int64_t slept = now(CLOCK_MONOTONIC) - start;

    EXPECT(slept >= 50 * MS && slept < 60 * MS);
    EXPECT(time(NULL) == 1796083200); /* the default floor, 2026-12-01 */
    EXPECT(clock_settime(CLOCK_REALTIME, &(struct timespec){1000000000, 0}) == 0);
    EXPECT(setenv("TZ", "CET-1", 1) == 0);
    EXPECT(strftime(text, sizeof text, "%F %H:%M", localtime(&(time_t){time(NULL)})) > 0);
    EXPECT(strcmp(text, "2001-09-09 02:46") == 0);
    return first_failure;
}
