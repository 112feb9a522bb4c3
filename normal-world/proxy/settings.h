/* The settings are parsed from the proxy's command line. */
#ifndef PROXY_SETTINGS_H
#define PROXY_SETTINGS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ringmaster/abi/device.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define EXIT_USAGE 2

#define STREAMS   3
#define MAX_PATHS 65
#define MAX_PORTS 64

/* This is what a struct sockaddr_un has room for, before the NUL. */
#define MAX_SOCKET_PATH 107

/* An I/O process outlives its killed supervisor for a moment, so the next proxy retries. */
#define HANDOVER_TRIES    50
#define HANDOVER_PAUSE_US 10000

/* Each allows a kind of request, beyond those on files that are already open. */
enum operation {
    MAY_OPEN = 1 << 0,
    MAY_INSPECT = 1 << 1,
    MAY_REARRANGE = 1 << 2,
    MAY_ATTRIBUTES = 1 << 3,
    MAY_PIPES = 1 << 4,
    MAY_TERMINAL = 1 << 5,
    MAY_SOCKETS = 1 << 6,
};

struct path {
    const char *name;
    bool is_writable;
    /* It holds the encrypted files of the sealed folder that it is in. */
    bool is_sealed;
};

struct ports {
    uint16_t numbers[MAX_PORTS];
    size_t count;
    bool any;
};

struct unix_paths {
    const char *names[MAX_PORTS];
    size_t count;
};

enum protocol {
    TCP,
    UDP,
    PROTOCOLS
};

struct settings {
    unsigned long enclave;
    const char *name, *user;
    const char *streams[STREAMS];
    /* The working directory is among the paths too. */
    const char *directory;
    /* These are sorted by length, so each comes before the paths inside it. */
    struct path paths[MAX_PATHS];
    size_t path_count;
    /* With 0, there is no private /tmp. */
    unsigned long tmp_size;
    /* This limits its use of Linux's memory, unless it is 0. */
    unsigned long memory;
    /* Only a service has one: its path, or a name to look for in PATH. */
    const char *program;
    bool has_libc_files, takes_updates, offers_calls;
    struct rm_offer offer;
    struct ports connect[PROTOCOLS], listen[PROTOCOLS];
    struct unix_paths unix_connect, unix_listen;
    unsigned operations;
    /* An empty set allows every core. */
    cpu_set_t cores;
};

/* Exits with status 2 if the command line is wrong. */
void settings_parse(struct settings *settings, int argc, char **argv);

/* Takes the options alone, and leaves optind after them. Returns whether --operations was one. */
bool settings_parse_options(struct settings *settings, int argc, char **argv, const char *usage);

/* Compares only the text of the paths. A directory counts as being in itself. */
bool path_is_in(const char *path, const char *directory);

bool may_write_everywhere(const struct settings *settings);

static inline bool has_ports(const struct ports *ports)
{
    return ports->any || ports->count;
}

static inline bool may_use(const struct settings *settings, enum protocol protocol)
{
    return (settings->operations & MAY_SOCKETS) &&
           (has_ports(&settings->connect[protocol]) || has_ports(&settings->listen[protocol]));
}

static inline bool may_use_unix_sockets(const struct settings *settings)
{
    return (settings->operations & MAY_SOCKETS) &&
           (settings->unix_connect.count || settings->unix_listen.count);
}

#endif
