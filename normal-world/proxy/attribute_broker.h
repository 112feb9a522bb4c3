/*
 * Landlock can't restrict changes to a file's mode, owner or times, so the I/O process may make
 * none. It passes the file to the broker.
 */
#ifndef PROXY_ATTRIBUTE_BROKER_H
#define PROXY_ATTRIBUTE_BROKER_H

#include "broker_channel.h"
#include "paths.h"

/* Sends RM_CALL_FCHMODAT, RM_CALL_FCHOWNAT or RM_CALL_UTIMENSAT. Returns as call_perform does. */
int32_t attribute_broker_request(int channel, const struct rm_call *call);

/* Makes the change, in the broker, if the file is in a writable path. */
int32_t attribute_broker_serve(const struct grants *grants, const struct broker_request *request,
                               int file);

#endif
