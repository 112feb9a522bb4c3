/*
 * machine STATE COMMAND...: boots on STATE/vault.bin and STATE/disk, and runs each command.
 * In the environment, CUT is the step at which the power fails, FAIL one that Linux fails, SEED
 * chooses all that is left to chance, and NO_SEED takes away the board's random bytes.
 */
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <ringmaster/posix.h>
#include <ringmaster/vault.h>

#include "../../../sdk/posix/layer/syscalls/process.h"
#include "machine.h"

#define EXIT_CUT 9

bool has_seed, rm_print_is_barred;
uint64_t proxy_number = 1;
static unsigned short chance[3];
static long steps, last_step, failing_step;

uint32_t chance_below(uint32_t limit)
{
    return (uint32_t)nrand48(chance) % limit;
}

bool is_last_step(void)
{
    return ++steps == last_step;
}

bool is_failing_step(void)
{
    return steps == failing_step;
}

static _Noreturn void stop(bool is_cut, int status)
{
    printf("steps %ld\n", steps);
    flash_save("vault.bin");
    disk_save("disk", is_cut);
    CHECK_EQUAL(fflush(stdout), 0);
    _exit(status);
}

void cut_power(void)
{
    stop(true, EXIT_CUT);
}

int rm_random(void *buffer, size_t size)
{
    return has_seed && getentropy(buffer, size) == 0 ? 0 : -RM_ENODEV;
}

uint64_t rm_now_ns(void)
{
    static uint64_t now;

    return now += 20000;
}

uint64_t rm_calendar_ns(void)
{
    return 1800000000000000000;
}

int rm_calendar_keep(uint64_t trusted_ns)
{
    int64_t kept = rm_counter_raise(0, (int64_t)rm_calendar_ns());

    return kept < 0 ? (int)kept : 0;
}

uint64_t rm_proxy_number(void)
{
    return proxy_number;
}

int rm_memory_map(size_t size, void **memory)
{
    return (*memory = calloc(1, size)) ? 0 : -RM_ENOMEM;
}

int rm_memory_unmap(void *memory, size_t size)
{
    free(memory);
    return 0;
}

const char *rm_getenv(const char *name)
{
    return getenv(name);
}

long rm_sys_sched_yield(void)
{
    return 0;
}

long rm_sys_rt_sigprocmask(int how, const uint64_t *set, uint64_t *before)
{
    return 0;
}

long rm_end_cancellation_point(long result);
long rm_end_cancellation_point(long result)
{
    return result;
}

static void report(const char *command, long result)
{
    printf("%s %s\n", command, result < 0 ? strerrorname_np((int)-result) : "ok");
}

static long put(const char *path, int flags, char **words)
{
    long fd = WRAPPED(openat)(AT_FDCWD, path, O_WRONLY | O_CREAT | flags, 0600), status = fd;

    for (long i = strtol(words[1], NULL, 10); status >= 0 && i > 0; i--)
        status = WRAPPED(write)((int)fd, words[0], strlen(words[0]));
    if (status >= 0)
        status = WRAPPED(fsync)((int)fd);
    if (fd >= 0)
        WRAPPED(close)((int)fd);
    return status;
}

static long get(const char *path)
{
    char text[5000];
    long fd = WRAPPED(openat)(AT_FDCWD, path, O_RDONLY, 0), count = fd;

    printf("text ");
    while (fd >= 0 && (count = WRAPPED(read)((int)fd, text, sizeof text)) > 0)
        printf("%.*s", (int)count, text);
    printf("\n");
    if (fd >= 0)
        WRAPPED(close)((int)fd);
    return count;
}

/* What has been written and not synced can't be vouched for, once another proxy has attached. */
static long write_across_proxies(const char *path)
{
    int fd = (int)WRAPPED(openat)(AT_FDCWD, path, O_WRONLY | O_APPEND, 0);

    CHECK_EQUAL(WRAPPED(write)(fd, "lost", 4), 4);
    proxy_number++;
    return WRAPPED(fsync)(fd);
}

static long fill(long count)
{
    long status = 0;

    for (char name[PATH_MAX]; status >= 0 && count--;) {
        CHECK(snprintf(name, sizeof name, FOLDER "/%ld", count) > 0);
        status = WRAPPED(mkdirat)(AT_FDCWD, name, 0700);
    }
    return status;
}

/* Returns how many words it has taken. */
static int run_command(char **words)
{
    const char *command = words[0];

    if (strcmp(command, "put") == 0 || strcmp(command, "change") == 0) {
        report(command, put(words[1], *command == 'p' ? O_TRUNC : 0, words + 2));
        return 4;
    }
    if (strcmp(command, "against") == 0) {
        run_against_linux(words[1], (int)strtol(words[2], NULL, 10));
        return 3;
    }
    if (strcmp(command, "get") == 0)
        report(command, get(words[1]));
    else if (strcmp(command, "mkdir") == 0)
        report(command, WRAPPED(mkdirat)(AT_FDCWD, words[1], 0700));
    else if (strcmp(command, "remove") == 0)
        report(command, WRAPPED(unlinkat)(AT_FDCWD, words[1], 0));
    else if (strcmp(command, "discard") == 0)
        report(command, rm_sealed_discard(words[1]) == 0 ? 0 : -errno);
    else if (strcmp(command, "new-proxy") == 0)
        report(command, write_across_proxies(words[1]));
    else if (strcmp(command, "fill") == 0)
        report(command, fill(strtol(words[1], NULL, 10)));
    else
        report(command, run_database((int)strtol(words[1], NULL, 10)) ? -EIO : 0);
    return 2;
}

static long number_in(const char *variable)
{
    const char *text = getenv(variable);

    return text ? strtol(text, NULL, 10) : 0;
}

int main(int argc, char **argv)
{
    last_step = number_in("CUT");
    failing_step = number_in("FAIL");
    has_seed = !getenv("NO_SEED");
    chance[1] = (unsigned short)number_in("SEED");
    CHECK(argc > 1 && chdir(argv[1]) == 0);
    flash_load("vault.bin");
    disk_load("disk");
    rm_sealed_start("/\n" FOLDER);
    for (char **words = argv + 2; *words;)
        words += run_command(words);
    stop(false, 0);
}
