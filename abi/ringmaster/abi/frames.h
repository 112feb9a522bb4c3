/* The headers of Ethernet, ARP and IPv4, as they are on the wire. */
#ifndef RINGMASTER_ABI_FRAMES_H
#define RINGMASTER_ABI_FRAMES_H

#ifndef __KERNEL__
#include <stdint.h>
#endif

/* Each of these turns a number to the wire's order, or back. */
#define WIRE16(number) __builtin_bswap16(number)
#define WIRE32(number) __builtin_bswap32(number)
#define ON_THE_WIRE    __attribute__((packed, may_alias))

enum {
    TYPE_IPV4 = 0x0800,
    TYPE_ARP = 0x0806,
    TYPE_IPV6 = 0x86dd,
    PROTOCOL_ICMP = 1,
    PROTOCOL_TCP = 6,
    PROTOCOL_UDP = 17,
    PING_REPLY = 0,
    PING_REQUEST = 8,
    ARP_REQUEST = 1,
    ARP_REPLY = 2,
    FRAGMENT_OFFSET = 0x1fff,
    MORE_FRAGMENTS = 0x2000,
};

struct ON_THE_WIRE mac {
    uint32_t high;
    uint16_t low;
};

struct ON_THE_WIRE ipv4 {
    uint8_t version_and_words, service;
    uint16_t length, id, fragment;
    uint8_t hops, protocol;
    uint16_t checksum;
    uint32_t source, destination;
};

/* The first eight bytes of TCP, UDP or ICMP. */
union ON_THE_WIRE transport {
    struct ON_THE_WIRE {
        uint16_t source, destination, length, checksum;
    } ports;
    struct ON_THE_WIRE {
        uint8_t type, code;
        uint16_t checksum, id, sequence;
    } icmp;
};

/* Ethernet and IPv4, with the sizes of their addresses. */
#define ARP_KINDS 0x040600080100UL

struct ON_THE_WIRE arp {
    uint64_t kinds : 48, operation : 16;
    struct mac sender_mac;
    uint32_t sender;
    struct mac target_mac;
    uint32_t target;
};

struct ON_THE_WIRE frame {
    struct mac destination, source;
    uint16_t type;
    union ON_THE_WIRE {
        struct ipv4 ip;
        struct arp arp;
    };
};

#define ETHERNET_BYTES 14U

#endif
