#include "interface.h"

#include <lwip/init.h>
#include <lwip/ip.h>
#include <lwip/priv/tcp_priv.h>
#include <lwip/sys.h>
#include <lwip/timeouts.h>

#define MTU (RM_LONGEST_FRAME - ETHERNET_BYTES)

static const struct rm_link_settings *settings;
static struct netif wire;
static bool was_full;

u32_t sys_now(void)
{
    return (u32_t)(rm_now_ns() / 1000000);
}

/* On a board with no seed, the clock is all that there is. */
uint32_t interface_random(void)
{
    uint32_t number = (uint32_t)(rm_now_ns() / 4000);

    rm_random(&number, sizeof number);
    return number;
}

static err_t send_packet(struct netif *interface, struct pbuf *packet, const ip4_addr_t *next_hop)
{
    struct ipv4 *room = rm_link_reserve();

    (void)interface;
    if (!settings->may_send || !interface_reaches(next_hop->addr))
        return ERR_RTE;
    was_full |= !room;
    if (!room)
        return ERR_WOULDBLOCK;
    rm_link_commit(pbuf_copy_partial(packet, room, MTU, 0));
    return ERR_OK;
}

static err_t set_up(struct netif *interface)
{
    interface->output = send_packet;
    interface->mtu = MTU;
    interface->flags = NETIF_FLAG_BROADCAST | NETIF_FLAG_LINK_UP;
    return ERR_OK;
}

bool interface_start(void)
{
    if (settings || !(settings = rm_link_open()))
        return settings;
    lwip_init();
    netif_add(&wire, &(ip4_addr_t){interface_address()}, &(ip4_addr_t){WIRE32(settings->netmask)},
              &(ip4_addr_t){WIRE32(settings->gateway)}, NULL, set_up, ip_input);
    netif_set_default(&wire);
    netif_set_up(&wire);
    return true;
}

static bool take_packet(void)
{
    uint32_t size;
    const struct ipv4 *ip = rm_link_peek(&size);

    if (!ip)
        return false;
    /* With room before it, the reply to a ping needs no other buffer. */
    struct pbuf *packet = pbuf_alloc(PBUF_LINK, (u16_t)size, PBUF_RAM);
    bool is_from_loopback = WIRE32(ip->source) >> 24 == IP_LOOPBACKNET;

    if (packet)
        pbuf_take(packet, ip, (u16_t)size);
    rm_link_release();
    if (packet && (is_from_loopback || ip_input(packet, &wire) != ERR_OK))
        pbuf_free(packet);
    return true;
}

static bool has_looped_packets(void)
{
    struct netif *each;

    NETIF_FOREACH(each)
    {
        if (each->loop_first)
            return true;
    }
    return false;
}

bool interface_poll(void)
{
    bool has_changed = has_looped_packets(), has_timeout = sys_timeouts_sleeptime() == 0;

    for (uint32_t count = 0; count < settings->depth && take_packet(); count++)
        has_changed = true;
    netif_poll_all();
    if (has_timeout)
        sys_check_timeouts();
    /* A delayed acknowledgement would hold up a peer that waits for it to send more. */
    if (has_changed)
        tcp_fasttmr();
    if (was_full && interface_has_room(1)) {
        was_full = false;
        has_changed = true;
        tcp_txnow();
    }
    return has_changed || has_timeout;
}

uint32_t interface_address(void)
{
    return WIRE32(settings->address);
}

bool interface_is_own(uint32_t address)
{
    return address == interface_address() || WIRE32(address) >> 24 == IP_LOOPBACKNET;
}

bool interface_reaches(uint32_t address)
{
    return interface_is_own(address) || (settings->may_send && rm_link_reaches(WIRE32(address)));
}

bool interface_has_room(uint32_t packets)
{
    bool has_room = rm_link_room() >= LWIP_MIN(packets, settings->depth);

    was_full |= !has_room;
    return has_room;
}
