/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What ringmaster.ko gives to other modules, for calling enclaves. */
#ifndef RINGMASTER_MAILBOX_H
#define RINGMASTER_MAILBOX_H

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/smp.h>

#include <ringmaster/abi/device.h>

struct rm_endpoint {
    u64 enclave;
    struct rm_offer offer;
    struct rm_mailbox *mailbox;
    /* Whoever holds this has the mailbox. */
    struct mutex lock;
    unsigned int core;
};

/* NULL for an enclave that takes no calls, or whose first proxy has yet to attach. */
struct rm_endpoint *rm_endpoint_of(u64 enclave);

/*
 * With the lock held. These wait until the mailbox is free, and send what is in it and await the
 * reply. They fail with EPIPE if the enclave has stopped for good, and at a fatal signal.
 */
int rm_endpoint_await(struct rm_endpoint *endpoint);
int rm_endpoint_send(struct rm_endpoint *endpoint);

#endif
