/* lwIP with no threads of its own, over IP packets. The network's server does Ethernet and ARP. */
#ifndef LWIPOPTS_H
#define LWIPOPTS_H

#define NO_SYS               1
#define SYS_LIGHTWEIGHT_PROT 0
#define LWIP_NETCONN         0
#define LWIP_SOCKET          0
#define LWIP_STATS           0
#define LWIP_ARP             0
#define LWIP_NETIF_LOOPBACK  1
#define LWIP_HAVE_LOOPIF     1
#define IP_SOF_BROADCAST     1
#define IP_DEFAULT_TTL       64
#define SO_REUSE             1

#define MOST_CONNECTIONS 16

#define TCP_MSS                1460
#define TCP_WND                (22 * TCP_MSS)
#define TCP_SND_BUF            (11 * TCP_MSS)
#define TCP_SND_QUEUELEN       32
#define TCP_OOSEQ_MAX_PBUFS    8
#define TCP_LISTEN_BACKLOG     1
#define LWIP_TCP_KEEPALIVE     1
#define LWIP_TCP_SACK_OUT      1
#define LWIP_TCP_RTO_TIME      1000
#define LWIP_HOOK_TCP_ISN(...) interface_random()
/* The peer then tries its SYN again. */
#define LWIP_HOOK_TCP_INPACKET_PCB(pcb, ...)                                                       \
    ((pcb)->state == LISTEN && !streams_have_room() ? ERR_MEM : ERR_OK)

/* What has arrived is copied out at once, so this holds little but what is being sent. */
#define MEM_ALIGNMENT           8
#define MEM_SIZE                (MOST_CONNECTIONS * 18 * 1024)
#define MEMP_NUM_TCP_PCB        MOST_CONNECTIONS
#define MEMP_NUM_TCP_PCB_LISTEN 8
#define MEMP_NUM_TCP_SEG        (MOST_CONNECTIONS * (TCP_SND_QUEUELEN + TCP_OOSEQ_MAX_PBUFS))
#define MEMP_NUM_UDP_PCB        16
#define PBUF_POOL_SIZE          0
#define IP_REASS_MAX_PBUFS      48

#endif
