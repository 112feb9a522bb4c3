#include "socket_broker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "calls.h"

int32_t socket_broker_stand_in(const struct rm_call *call)
{
    int pair[2];

    if (call->arguments[1] != SOCK_STREAM)
        return -EACCES;
    if (socketpair(AF_UNIX, SOCK_STREAM, (int)call->arguments[2], pair) != 0)
        return -errno;
    close(pair[1]);
    return pair[0];
}

int32_t socket_broker_request(int channel, const struct rm_call *call)
{
    return broker_ask(channel, call, (int)call->arguments[0],
                      (const void *)(uintptr_t)call->arguments[1], sizeof(struct sockaddr_un));
}

/* The path is looked up each time, since a server makes its socket anew when it starts. */
static int connect_to(const struct grants *grants, const char *path, int model)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int found = paths_find(grants, path);

    if (found < 0)
        return found;
    /* By its name, it could have been swapped for a link since. */
    (void)snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", found);

    int made = call_open_unix_socket(model, &address, false);
    int error = errno;

    close(found);
    return made < 0 ? -error : made;
}

/* The enclave may have no right to remove the socket that it left when it last ran. */
static void remove_if_dead(const struct grants *grants, const char *path, int folder, int model)
{
    const char *name = strrchr(path, '/') + 1;
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISSOCK(status.st_mode))
        return;
    int probe = connect_to(grants, path, model);

    if (probe >= 0)
        close(probe);
    else if (probe == -ECONNREFUSED)
        unlinkat(folder, name, 0);
}

int socket_broker_serve(const struct sandbox *sandbox, const struct broker_request *request,
                        int model)
{
    const struct settings *settings = sandbox->settings;
    bool listens = request->call.number == RM_CALL_UNIX_LISTEN;
    const struct unix_paths *granted = listens ? &settings->unix_listen : &settings->unix_connect;

    for (size_t i = 0; i < granted->count && settings->operations & MAY_SOCKETS; i++) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        const char *path = granted->names[i];

        if (strncmp(request->address.sun_path, path, sizeof address.sun_path) != 0)
            continue;
        if (!listens)
            return connect_to(&sandbox->grants, path, model);
        remove_if_dead(&sandbox->grants, path, sandbox->socket_folders[i], model);
        memcpy(address.sun_path, path, strlen(path));

        int made = call_open_unix_socket(model, &address, true);

        return made < 0 ? -errno : made;
    }
    return -EACCES;
}
