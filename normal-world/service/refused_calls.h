/* A seccomp filter that refuses a service the ways to other processes which Landlock leaves open.
 */
#ifndef SERVICE_REFUSED_CALLS_H
#define SERVICE_REFUSED_CALLS_H

#include "settings.h"

void refused_calls_apply(const struct settings *settings);

#endif
