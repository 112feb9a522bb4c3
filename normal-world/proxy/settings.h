/* What the command line says. */
#ifndef PROXY_SETTINGS_H
#define PROXY_SETTINGS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STREAMS    3
#define MOST_PATHS 64
#define MOST_PORTS 64

/* The kinds of request, beyond those on files that are open already. */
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
    int file; /* from paths_open */
};

struct port_range {
    uint16_t first, last;
};

struct ports {
    struct port_range ranges[MOST_PORTS];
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
    struct path paths[MOST_PATHS + 2]; /* with room for /dev/null and /tmp */
    size_t path_count;
    unsigned long tmp_size; /* of the private /tmp, or 0 for none */
    struct ports connect[PROTOCOLS], listen[PROTOCOLS];
    unsigned operations;
    cpu_set_t cores; /* empty for any */
};

/* Exits with status 2 if the command line is wrong. */
void settings_parse(struct settings *settings, int argc, char **argv);

static inline bool may_use(const struct settings *settings, enum protocol protocol)
{
    return (settings->operations & MAY_SOCKETS) &&
           (settings->connect[protocol].count || settings->listen[protocol].count);
}

#endif
