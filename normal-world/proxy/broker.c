#include "broker.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attribute_broker.h"
#include "landlock.h"
#include "require.h"
#include "socket_broker.h"

static void serve(int channel, const struct sandbox *sandbox, const struct broker_request *request,
                  int file)
{
    uint64_t number = request->call.number;

    if (number == RM_CALL_UNIX_CONNECT || number == RM_CALL_UNIX_LISTEN) {
        int made = socket_broker_serve(sandbox, request, file);

        broker_reply(channel, made, made);
        if (made >= 0)
            close(made);
    } else if (sandbox->settings->operations & MAY_ATTRIBUTES) {
        broker_reply(channel, attribute_broker_serve(&sandbox->grants, request, file), -1);
    } else {
        broker_reply(channel, -EACCES, -1);
    }
}

void broker_run(int channel, const struct sandbox *sandbox)
{
    size_t listeners = sandbox->settings->unix_listen.count;
    struct broker_request request;
    int file;

    sandbox_drop_privileges(sandbox);
    if (listeners)
        landlock_limit_binding(sandbox->socket_folders, listeners);
    /* As with a port, any user who can reach a socket may connect to it. */
    umask(S_IXUSR | S_IXGRP | S_IXOTH);
    require(syscall(SYS_close_range, 0, STREAMS - 1, 0), "close its streams");
    while ((file = broker_receive(channel, &request)) >= 0) {
        serve(channel, sandbox, &request, file);
        close(file);
    }
    _exit(EXIT_SUCCESS);
}
