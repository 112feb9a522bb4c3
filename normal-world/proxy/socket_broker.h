/*
 * Landlock can't restrict which Unix socket a process connects to. So the I/O process never has one
 * that could still connect: the broker gives it sockets that are connected, or listening.
 */
#ifndef PROXY_SOCKET_BROKER_H
#define PROXY_SOCKET_BROKER_H

#include "broker_channel.h"
#include "sandbox.h"

/* Serves RM_CALL_SOCKET for AF_UNIX with half of a pair, which holds options until it is replaced.
 */
int32_t socket_broker_stand_in(const struct rm_call *call);

/* Sends RM_CALL_UNIX_CONNECT or RM_CALL_UNIX_LISTEN. Returns as call_perform does. */
int32_t socket_broker_request(int channel, const struct rm_call *call);

/* Makes the socket, in the broker, if its path is granted. Returns it, or a negated errno. */
int socket_broker_serve(const struct sandbox *sandbox, const struct broker_request *request,
                        int model);

#endif
