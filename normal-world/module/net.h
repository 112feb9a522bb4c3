/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGMASTER_NET_H
#define RINGMASTER_NET_H

#include <linux/netdevice.h>

#include <ringmaster/abi/network.h>

#define RM_MOST_NETWORKS 4

struct rm_net {
    struct net_device *device;
    struct napi_struct napi;
    struct work_struct attachment;
    u64 server;
    u32 depth;
    unsigned int irq;
    struct rm_link *link; /* NULL until the server has been given it */
};

/* In the order of the description's networks that have Linux as a client, or NULL. */
struct rm_net *rm_net_of(unsigned int index);

#endif
