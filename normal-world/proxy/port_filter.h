/*
 * BPF programs that hold a control group to its ports. Landlock knows nothing of UDP, of TCP Fast
 * Open, or of a socket that listens without being bound.
 */
#ifndef PROXY_PORT_FILTER_H
#define PROXY_PORT_FILTER_H

#include "settings.h"

/* As root. They stay for as long as the group does. */
void port_filter_attach(int cgroup, const struct settings *settings);

#endif
