// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An Ethernet interface for each network that has Linux as a client. Frames pass through two queues
 * in pages that the network's server keeps for good, so this module can't be unloaded.
 */
#include <linux/etherdevice.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "module.h"
#include "net.h"

static unsigned int servers[RM_MOST_NETWORKS], interrupts[RM_MOST_NETWORKS];
static unsigned int depths[RM_MOST_NETWORKS], count;
static unsigned long macs[RM_MOST_NETWORKS];

module_param_array(servers, uint, &count, 0444);
module_param_array(interrupts, uint, NULL, 0444);
module_param_array(depths, uint, NULL, 0444);
module_param_array(macs, ulong, NULL, 0444);

static struct rm_net *nets[RM_MOST_NETWORKS];

struct rm_net *rm_net_of(unsigned int index)
{
    return index < RM_MOST_NETWORKS ? nets[index] : NULL;
}
EXPORT_SYMBOL_GPL(rm_net_of);

static bool has_room(const struct rm_net *net)
{
    return net->link->sent - smp_load_acquire(&net->link->taken) < net->depth;
}

static netdev_tx_t transmit(struct sk_buff *packet, struct net_device *device)
{
    struct rm_net *net = netdev_priv(device);
    struct rm_link *link = smp_load_acquire(&net->link);

    if (!link || packet->len > RM_LONGEST_FRAME || !has_room(net)) {
        dev_core_stats_tx_dropped_inc(device);
        dev_kfree_skb_any(packet);
        return NETDEV_TX_OK;
    }
    struct rm_slot *slot = &link->slots[net->depth + link->sent % net->depth];

    skb_tx_timestamp(packet);
    slot->size = packet->len;
    skb_copy_bits(packet, 0, slot->frame, (int)packet->len);
    smp_store_release(&link->sent, link->sent + 1);
    device->stats.tx_packets++;
    device->stats.tx_bytes += packet->len;
    dev_consume_skb_any(packet);
    if (!has_room(net)) {
        netif_stop_queue(device);
        /* The server interrupts after each job while this is set, so no wake-up is lost. */
        smp_store_release(&link->wants_room, true);
    }
    return NETDEV_TX_OK;
}

static void receive(struct rm_net *net, const struct rm_slot *slot)
{
    u32 size = clamp_t(u32, READ_ONCE(slot->size), ETH_HLEN, RM_LONGEST_FRAME);
    struct sk_buff *packet = napi_alloc_skb(&net->napi, size);

    if (!packet) {
        dev_core_stats_rx_dropped_inc(net->device);
        return;
    }
    skb_put_data(packet, slot->frame, size);
    packet->protocol = eth_type_trans(packet, net->device);
    net->device->stats.rx_packets++;
    net->device->stats.rx_bytes += size;
    napi_gro_receive(&net->napi, packet);
}

static int poll_link(struct napi_struct *napi, int budget)
{
    struct rm_net *net = container_of(napi, struct rm_net, napi);
    struct rm_link *link = smp_load_acquire(&net->link);
    int done = 0;

    if (link) {
        u64 delivered = smp_load_acquire(&link->delivered), position = link->released;

        if (delivered - position > net->depth)
            position = delivered;
        for (; done < budget && position != delivered; done++)
            receive(net, &link->slots[position++ % net->depth]);
        smp_store_release(&link->released, position);
        if (smp_load_acquire(&link->wants_room) && has_room(net)) {
            WRITE_ONCE(link->wants_room, false);
            netif_wake_queue(net->device);
        }
        if (!READ_ONCE(link->is_up) == netif_carrier_ok(net->device))
            (netif_carrier_ok(net->device) ? netif_carrier_off : netif_carrier_on)(net->device);
    }
    if (done < budget)
        napi_complete_done(napi, done);
    return done;
}

static irqreturn_t on_interrupt(int irq, void *net)
{
    napi_schedule(&((struct rm_net *)net)->napi);
    return IRQ_HANDLED;
}

static void look_now(struct rm_net *net)
{
    local_bh_disable();
    napi_schedule(&net->napi);
    local_bh_enable();
}

static int open_interface(struct net_device *device)
{
    struct rm_net *net = netdev_priv(device);

    napi_enable(&net->napi);
    netif_start_queue(device);
    look_now(net);
    return 0;
}

static int stop_interface(struct net_device *device)
{
    struct rm_net *net = netdev_priv(device);

    netif_tx_disable(device);
    napi_disable(&net->napi);
    if (net->link)
        WRITE_ONCE(net->link->wants_room, false);
    return 0;
}

static struct net_device_stats *get_stats(struct net_device *device)
{
    const struct rm_link *link = smp_load_acquire(&((struct rm_net *)netdev_priv(device))->link);

    device->stats.rx_missed_errors = link ? READ_ONCE(link->dropped) : 0;
    device->stats.tx_errors = link ? READ_ONCE(link->refused) : 0;
    return &device->stats;
}

/* After Linux's restart, these take the place of the pages that the server had of the last one. */
static int share_pages(u64 server, void *memory, size_t size)
{
    long lost = rm_smc(RM_SMC_LOST_PAGES, server, false, 0, 0), status = 0;

    for (size_t offset = 0; !status && offset < size; offset += PAGE_SIZE)
        status = rm_add_page(server, vmalloc_to_page(memory + offset));
    if (!status && lost <= 0)
        status = rm_smc_retry(RM_SMC_COMMIT, server, RM_TAG_NETWORK, 0, 0);
    return (int)status;
}

static void attach(struct work_struct *work)
{
    struct rm_net *net = container_of(work, struct rm_net, attachment);
    size_t size = PAGE_ALIGN(RM_LINK_BYTES + 2UL * net->depth * RM_SLOT_BYTES);
    struct rm_link *link = vzalloc(size);
    int status = link ? share_pages(net->server, link, size) : -ENOMEM;

    if (status) {
        netdev_err(net->device, "cannot share its queues with the secure world: %d\n", status);
        return;
    }
    smp_store_release(&net->link, link);
    look_now(net);
}

static int add_interface(unsigned int index)
{
    static const struct net_device_ops operations = {
        .ndo_open = open_interface,
        .ndo_stop = stop_interface,
        .ndo_start_xmit = transmit,
        .ndo_get_stats = get_stats,
    };
    struct net_device *device = depths[index] ? alloc_etherdev(sizeof(struct rm_net)) : NULL;
    u8 mac[ETH_ALEN];

    if (!device)
        return -ENOMEM;
    struct rm_net *net = netdev_priv(device);

    net->device = device;
    net->server = servers[index];
    net->depth = depths[index];
    net->irq = rm_map_interrupt(interrupts[index]);
    u64_to_ether_addr(macs[index], mac);
    eth_hw_addr_set(device, mac);
    device->netdev_ops = &operations;
    device->features = device->hw_features = NETIF_F_SG;
    netif_napi_add(device, &net->napi, poll_link);
    netif_carrier_off(device);
    int status = request_irq(net->irq, on_interrupt, 0, KBUILD_MODNAME, net);

    if (!status && (status = register_netdev(device)))
        free_irq(net->irq, net);
    if (status) {
        free_netdev(device);
        return status;
    }
    nets[index] = net;
    /* A restarted Linux's pages are copied one by one, which must not hold up its boot. */
    INIT_WORK(&net->attachment, attach);
    queue_work(system_unbound_wq, &net->attachment);
    return 0;
}

static int __init ringmaster_net_init(void)
{
    for (unsigned int index = 0; index < count; index++) {
        int status = add_interface(index);

        if (status)
            pr_err(KBUILD_MODNAME ": cannot add interface %u: %d\n", index, status);
    }
    return 0;
}

module_init(ringmaster_net_init);
MODULE_DESCRIPTION("Linux's share of a NIC that Ringmaster's secure world owns");
MODULE_LICENSE("Dual MIT/GPL");
