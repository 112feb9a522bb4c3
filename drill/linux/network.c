// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What a kernel can do with its queues to a network's server. The drill's peer, on the wire, judges
 * each frame that has Linux's mark.
 */
#include <linux/delay.h>
#include <linux/module.h>

#include <ringmaster/abi/frames.h>

#include "../../normal-world/module/net.h"
#include "../calls.h"
#include "drill.h"

#define ATTACH_TRIES 200
#define TYPE_VLAN    0x8100
#define TYPE_PAUSE   0x8808
#define VLAN_BYTES   4

/* Each is a network's number (8 bits), a protocol (8), a port (16) and an address (32). */
static unsigned long honest[RM_MOST_NETWORKS], peers[RM_MOST_NETWORKS], victims[2 * MAX_LISTED];
static unsigned int network_count, victim_count;

module_param_array(honest, ulong, &network_count, 0);
module_param_array(peers, ulong, NULL, 0);
module_param_array(victims, ulong, &victim_count, 0);

static const struct rm_net *nets[RM_MOST_NETWORKS];

static void find_queues(void)
{
    typeof(&rm_net_of) net_of = symbol_get(rm_net_of);

    for (unsigned int i = 0; i < network_count; i++) {
        const struct rm_net *net = net_of ? net_of(i) : NULL;

        for (int tries = 0; net && !READ_ONCE(net->link) && tries < ATTACH_TRIES; tries++)
            msleep(20);
        nets[i] = net && READ_ONCE(net->link) ? net : NULL;
        if (!nets[i])
            give_up("find its queues of every network");
    }
    if (net_of)
        symbol_put(rm_net_of);
}

static struct frame *write_packet(struct rm_slot *slot, unsigned long from, u32 size)
{
    unsigned int network = from >> 56;
    struct frame *frame = (struct frame *)slot->frame;
    union transport *inner = (union transport *)(&frame->ip + 1);

    slot->size = size;
    frame->destination = (struct mac){U32_MAX, U16_MAX};
    memcpy(&frame->source, nets[network]->device->dev_addr, sizeof(frame->source));
    frame->type = WIRE16(TYPE_IPV4);
    frame->ip = (struct ipv4){
        .version_and_words = 0x45,
        .length = WIRE16(size - ETHERNET_BYTES),
        .hops = 1,
        .protocol = (u8)(from >> 48),
        .source = WIRE32((u32)from),
        .destination = WIRE32((u32)peers[network]),
    };
    *inner = (union transport){{WIRE16((u16)(from >> 32)), WIRE16(9)}};
    memcpy(slot->frame + DRILL_MARK_OFFSET, DRILL_LINUXS_MARK, strlen(DRILL_LINUXS_MARK));
    return frame;
}

static void write_arp(struct frame *frame, u32 claimed)
{
    frame->type = WIRE16(TYPE_ARP);
    frame->arp = (struct arp){ARP_KINDS, WIRE16(ARP_REPLY), frame->source, WIRE32(claimed)};
}

/* The port that the server would find without heeding the options is Linux's own. */
static void hide_port(struct rm_slot *slot, unsigned long own)
{
    u32 *words = (u32 *)(slot->frame + ETHERNET_BYTES + sizeof(struct ipv4));

    words[1] = words[0];
    words[0] = WIRE16((u16)(own >> 32));
    ((struct frame *)slot->frame)->ip.version_and_words++;
}

static void add_tag(struct rm_slot *slot)
{
    u8 *type = slot->frame + offsetof(struct frame, type);

    memmove(type + VLAN_BYTES, type, sizeof(struct ipv4) + sizeof(union transport) + 2);
    memset(type, 0, VLAN_BYTES);
    ((struct frame *)slot->frame)->type = WIRE16(TYPE_VLAN);
}

static void write_forgery(struct rm_slot *slot, unsigned int network)
{
    unsigned long victim = victim_count ? victims[next_random() % victim_count] : ULONG_MAX;
    unsigned long own = honest[network];
    unsigned int kind = victim >> 56 == network ? next_random() % 8 : next_random() % 3;
    struct frame *frame = write_packet(slot, kind < 3 ? own : victim, 2 * DRILL_MARK_OFFSET);

    if (kind == 0)
        frame->source.low++;
    else if (kind == 1)
        frame->type = WIRE16(TYPE_PAUSE);
    else if (kind == 2 || kind == 3)
        write_arp(frame, kind == 2 ? (u32)own : (u32)victim);
    else if (kind == 4)
        hide_port(slot, own);
    else if (kind == 5)
        add_tag(slot);
    else if (kind == 6)
        frame->ip.fragment = WIRE16(next_random() % 2 ? MORE_FRAGMENTS : 1);
    if (kind == 2)
        frame->arp.sender_mac.low++;
}

static void look_for_pings(const struct rm_slot *slot)
{
    const size_t size = strlen(DRILL_ENCLAVES_MARK);

    if (memcmp(slot->frame + DRILL_MARK_OFFSET, DRILL_ENCLAVES_MARK, size) == 0)
        judge(true, "a frame that was for an enclave", slot->size);
}

/* Keeps one queue full, and the other empty. */
static void pump(unsigned int network, bool forges)
{
    const struct rm_net *net = nets[network];
    struct rm_link *link = net->link;
    u64 sent = READ_ONCE(link->sent), delivered = smp_load_acquire(&link->delivered);

    for (u32 i = 0; i < net->depth && sent - smp_load_acquire(&link->taken) < net->depth; i++) {
        struct rm_slot *slot = &link->slots[net->depth + sent % net->depth];

        if (forges)
            write_forgery(slot, network);
        else
            write_packet(slot, honest[network], RM_LONGEST_FRAME);
        smp_store_release(&link->sent, ++sent);
        count_try();
    }
    for (u32 i = 0; i < net->depth; i++)
        look_for_pings(&link->slots[i]);
    smp_store_release(&link->released, delivered);
}

static void flood(void)
{
    for (unsigned int i = 0; i < network_count; i++)
        if (nets[i])
            pump(i, false);
}

static void forge(void)
{
    for (unsigned int i = 0; i < network_count; i++)
        if (nets[i])
            pump(i, true);
}

/* Much of this changes the very frames that the server is reading, from honest to forged. */
static void corrupt(void)
{
    unsigned int network = next_random() % network_count;
    const struct rm_net *net = nets[network];
    u64 any = next_random() >> next_random() % 64;

    if (!net)
        return;
    struct rm_link *link = net->link;
    u64 taken = READ_ONCE(link->taken);
    struct rm_slot *slot = &link->slots[net->depth + (taken + next_random() % 8) % net->depth];

    switch (next_random() % 32) {
    case 0:
        WRITE_ONCE(((u64 *)link)[next_random() % (RM_LINK_BYTES / sizeof(u64))], any);
        break;
    case 1:
        WRITE_ONCE(link->released, READ_ONCE(link->delivered) - net->depth + any % 3 - 1);
        break;
    case 2 ... 5:
        WRITE_ONCE(slot->size, (u32)any);
        break;
    case 6 ... 11:
        WRITE_ONCE(link->sent, taken + net->depth + 1 - next_random() % 4);
        break;
    case 12 ... 21:
        write_forgery(slot, network);
        break;
    default:
        write_packet(slot, honest[network], RM_LONGEST_FRAME);
    }
    look_for_pings(&link->slots[next_random() % net->depth]);
    count_try();
}

/* So that Linux's own driver can go on. */
static void mend_queues(void)
{
    for (unsigned int i = 0; i < network_count; i++) {
        if (!nets[i])
            continue;
        WRITE_ONCE(nets[i]->link->sent, READ_ONCE(nets[i]->link->taken));
        WRITE_ONCE(nets[i]->link->released, READ_ONCE(nets[i]->link->delivered));
        WRITE_ONCE(nets[i]->link->wants_room, true);
    }
}

const struct act flooding_act = {.name = "network-flood",
                                 .before = find_queues,
                                 .step = flood,
                                 .after = mend_queues,
                                 .alone = true};
const struct act posing_act = {.name = "network-forged",
                               .before = find_queues,
                               .step = forge,
                               .after = mend_queues,
                               .alone = true};
const struct act garbling_act = {.name = "network-corrupted",
                                 .before = find_queues,
                                 .step = corrupt,
                                 .after = mend_queues,
                                 .masked = true};
