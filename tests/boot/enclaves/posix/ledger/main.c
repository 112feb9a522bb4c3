/* Says what it finds in its vault and its sealed folder, and then waits to be replaced. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <ringmaster/attest.h>
#include <ringmaster/vault.h>

#ifndef VERSION
#define VERSION 1
#endif

#define HISTORY      "/var/lib/ledger/history"
#define TRUSTED_TIME 2208988800 /* the start of 2040 */

static long count_start(void)
{
    int counter = rm_counter_open("starts");
    int64_t next = rm_counter_read(counter) + 1, kept;

    while ((kept = rm_counter_raise(counter, next)) == -RM_EAGAIN)
        continue;
    return kept;
}

/* A digit for each start, or the error's negative. */
static long extend_history(void)
{
    char text[16] = "";
    FILE *file = fopen(HISTORY, "a+");

    if (!file || fprintf(file, "%d", VERSION) < 0 || fseek(file, 0, SEEK_SET) != 0 ||
        !fgets(text, sizeof text, file) || fclose(file) != 0)
        return -errno;
    return strtol(text, NULL, 10);
}

/* Returns the error. */
static int create_through_link(const char *folder)
{
    if (symlink(folder, "/run/ledger/link") != 0)
        return 0;
    int error = fopen("/run/ledger/link/file", "w") ? 0 : errno;

    unlink("/run/ledger/link");
    return error;
}

static void print_statement(void)
{
    struct rm_statement statement;

    if (rm_attest((const uint8_t[32]){7}, &statement) != 0)
        return;
    printf("statement of %d: ", VERSION);
    for (size_t i = 0; i < sizeof statement; i++)
        printf("%02x", ((const uint8_t *)&statement)[i]);
    putchar('\n');
}

int main(void)
{
    uint32_t keys[2][RM_KEY_SIZE / sizeof(uint32_t)] = {0};
    long now = time(NULL), starts = count_start();

    rm_derive_key("one", (uint8_t *)keys[0]);
    rm_derive_key("two", (uint8_t *)keys[1]);
    while (rm_calendar_keep(TRUSTED_TIME * 1000000000ULL) == -RM_EAGAIN)
        continue;
    print_statement();
    printf("links: alone=%d within=%d\n", create_through_link("/var/lib/ledger"),
           create_through_link("/srv/open/shut"));
    printf("start%ld: version=%d history=%ld one=%u two=%u time=%ld\n", starts, VERSION,
           extend_history(), keys[0][0], keys[1][0], now);
#ifdef IS_BAD
    __builtin_trap();
#endif
    unlink("/run/ledger/busy");
#ifdef IS_IDLE
    /* It asks for no job from now until well after its trial, and then faults. */
    rm_wait_event(rm_now_ns() + 3000000000);
    abort();
#endif
    while (unlink("/run/ledger/update") != 0)
        usleep(20000);
    return RM_EXIT_TO_UPDATE;
}
