#include "landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "access.h"
#include "require.h"

/* This is Linux 6.12's. Debian 12's headers are older, so what they lack is defined here. */
#define MIN_ABI_VERSION 6

#define ACCESS_TRUNCATE (1U << 14)
#define ACCESS_BIND     1U
#define ACCESS_CONNECT  2U
#define RULE_PORT       2
#define SCOPE_ALL       3U /* abstract sockets, and signals */

struct ruleset {
    uint64_t files, ports, scopes;
};

struct port_rule {
    uint64_t access, port;
};

/* The next right governs ioctls, which the seccomp filter restricts instead. */
#define HANDLED (2 * ACCESS_TRUNCATE - 1)

#define READING (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITING                                                                                    \
    (HANDLED & ~(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR |                       \
                 LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SOCK))
#define FILE_ACCESS (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)

void landlock_require(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0L, LANDLOCK_CREATE_RULESET_VERSION);

    if (version < 0)
        fatal(errno, "will not run without Landlock, which must be in Linux's configuration "
                     "(CONFIG_SECURITY_LANDLOCK) and its list of security modules (lsm=)");
    if (version < MIN_ABI_VERSION)
        fatal(0, "will not run with Landlock %ld: it needs version %d, from Linux 6.12", version,
              MIN_ABI_VERSION);
}

static void allow_path(int rules, int file, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = file};

    require(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0),
            "allow a path");
    if (access & LANDLOCK_ACCESS_FS_READ_FILE)
        access_note_rule(file, access & LANDLOCK_ACCESS_FS_WRITE_FILE ? R_OK | W_OK : R_OK);
}

/* A C library reads these to look up names, and every user of Linux may read them. */
static void allow_libc_files(int rules)
{
    static const char *const paths[] = {
        "/etc/group", "/etc/hosts", "/etc/passwd", "/etc/resolv.conf", "/etc/services",
    };

    for (size_t i = 0; i < COUNT(paths); i++) {
        int file = open(paths[i], O_PATH);
        struct stat status;

        if (file < 0)
            continue;
        /* A proxy that may write in /etc could have put a link to something else there. */
        if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IROTH)
            allow_path(rules, file, LANDLOCK_ACCESS_FS_READ_FILE);
        close(file);
    }
}

static void allow_if_present(int rules, const char *path, uint64_t access)
{
    int file = open(path, O_PATH);

    if (file < 0)
        return;
    allow_path(rules, file, access);
    close(file);
}

/* A service may run its own program and the system's, with their interpreters and libraries. */
static void allow_programs(int rules, const char *own)
{
    static const char *const folders[] = {
        "/bin", "/lib", "/sbin", "/usr/bin", "/usr/lib", "/usr/libexec", "/usr/sbin",
    };
    static const char *const files[] = {
        "/dev/random", "/dev/urandom", "/dev/zero", "/etc/ld.so.cache", "/etc/localtime",
    };
    const uint64_t running = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;

    for (size_t i = 0; i < COUNT(folders); i++)
        allow_if_present(rules, folders[i], running);
    for (size_t i = 0; i < COUNT(files); i++)
        allow_if_present(rules, files[i], LANDLOCK_ACCESS_FS_READ_FILE);
    if (own[0] == '/')
        allow_if_present(rules, own, running);
}

static void allow_port(int rules, uint16_t port, uint64_t access)
{
    struct port_rule rule = {access, port};

    require(syscall(SYS_landlock_add_rule, rules, RULE_PORT, &rule, 0), "allow a port");
}

static void allow_ports(int rules, const struct ports *ports, uint64_t access)
{
    for (size_t i = 0; i < ports->count && !ports->any; i++)
        allow_port(rules, ports->numbers[i], access);
}

int landlock_prepare(const struct grants *grants, const struct settings *settings)
{
    const struct ports *connect = &settings->connect[TCP], *listen = &settings->listen[TCP];
    struct ruleset handled = {
        .files = HANDLED,
        .ports = (connect->any ? 0 : ACCESS_CONNECT) | (listen->any ? 0 : ACCESS_BIND),
        .scopes = SCOPE_ALL,
    };
    int rules =
        require(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), "use Landlock");
    int nothing = require(open("/dev/null", O_PATH), "open /dev/null");

    allow_path(rules, nothing, FILE_ACCESS);
    close(nothing);
    if (settings->has_libc_files)
        allow_libc_files(rules);
    if (settings->program)
        allow_programs(rules, settings->program);
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *grant = &grants->list[i];
        uint64_t access = grant->is_writable ? WRITING : READING;

        allow_path(rules, grant->file,
                   S_ISDIR(grant->status.st_mode) ? access : access & FILE_ACCESS);
    }
    allow_ports(rules, connect, ACCESS_CONNECT);
    allow_ports(rules, listen, ACCESS_BIND);
    /* A client may choose its address, and leave the port to Linux. */
    if (has_ports(connect) && !listen->any)
        allow_port(rules, 0, ACCESS_BIND);
    return rules;
}

void landlock_enter(int rules)
{
    require(syscall(SYS_landlock_restrict_self, rules, 0), "enter Landlock");
}

void landlock_limit_binding(const int *folders, size_t count)
{
    struct ruleset handled = {.files = LANDLOCK_ACCESS_FS_MAKE_SOCK};
    int rules =
        require(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), "use Landlock");

    for (size_t i = 0; i < count; i++)
        allow_path(rules, folders[i], LANDLOCK_ACCESS_FS_MAKE_SOCK);
    landlock_enter(rules);
    close(rules);
}
