/*
 * A socket over lwIP's callbacks. Each file beside this one uses only those before it:
 *
 *   interface.c   passes packets to and from the network's server.
 *   socket.c      has the table, each socket's input, and its port.
 *   streams.c     is TCP, and datagrams.c is UDP.
 *   stack.c       gives the C library the calls of socket_stack.h.
 */
#ifndef LWIP_SOCKET_H
#define LWIP_SOCKET_H

#include <lwip/tcp.h>
#include <lwip/udp.h>

#include "../layer/core/socket_stack.h"
#include "interface.h"

#define MOST_SOCKETS 48

enum state {
    FREE,
    UNCONNECTED,
    LISTENING,
    CONNECTING,
    CONNECTED,
};

struct socket {
    enum state state;
    bool is_stream;
    /* It is NULL once a stream is over, which lwIP frees in its own time. */
    union {
        struct ip_pcb *ip;
        struct tcp_pcb *tcp;
        struct udp_pcb *udp;
    };
    struct sockaddr_in own, peer;

    /* A ring of what has come, in pages of the enclave's heap. */
    uint8_t *input;
    uint32_t capacity, start, used;

    int error;
    bool has_ended, is_shut_for_reading, is_shut_for_writing;
    bool is_connect_unreported, resets_at_close;
    /* Until it is accepted: its listener, and its place in that one's queue. */
    struct socket *listener;
    uint64_t arrival;
    /* What a listener's connections inherit. */
    struct tcp_options {
        int no_delay, idle, interval, count;
    } options;
};

extern struct socket sockets[MOST_SOCKETS];

/* socket.c */
struct socket *socket_find_free(void);
void socket_free(struct socket *socket);
int socket_error_of(err_t error);
int socket_take_error(struct socket *socket);
struct sockaddr_in socket_address(uint32_t address, uint16_t port);
/* With port 0, it chooses one of those that the description gives the enclave. */
int socket_bind(struct socket *socket, const struct sockaddr_in *address);
int socket_bind_if_unbound(struct socket *socket, uint32_t peer);

int input_create(struct socket *socket);
void input_add(struct socket *socket, const void *bytes, uint32_t size);
void input_add_packet(struct socket *socket, const struct pbuf *packet);
/* Copies up to `size` bytes that lie `skipped` from the start, and leaves them there. */
uint32_t input_peek(const struct socket *socket, uint32_t skipped, struct cursor *to,
                    uint32_t size);
void input_drop(struct socket *socket, uint32_t size);

/* streams.c */
int stream_open(struct socket *socket);
void stream_close(struct socket *socket);
void stream_apply_options(struct socket *socket);
int stream_listen(struct socket *socket, int backlog);
int stream_connect(struct socket *socket, const struct sockaddr_in *peer);
int stream_accept(struct socket *listener);
int stream_shut_down(struct socket *socket, int how);
long stream_send(struct socket *socket, struct cursor *from);
long stream_receive(struct socket *socket, struct cursor *to, bool peeks);
int stream_events(const struct socket *socket);
bool streams_are_flushed(void);

/* datagrams.c */
int datagram_open(struct socket *socket);
void datagram_close(struct socket *socket);
int datagram_connect(struct socket *socket, const struct sockaddr_in *peer);
long datagram_send(struct socket *socket, struct cursor *from, const struct sockaddr_in *to);
long datagram_receive(struct socket *socket, struct cursor *to, struct sockaddr_in *from,
                      bool peeks);
int datagram_events(const struct socket *socket);

#endif
