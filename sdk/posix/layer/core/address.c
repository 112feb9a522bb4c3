#include "address.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/un.h>

/* Programs pass the length back with their own structure, so Linux could read past that. */
static bool is_valid_length(int family, socklen_t length)
{
    switch (family) {
    case AF_INET:
        return length == sizeof(struct sockaddr_in);
    case AF_INET6:
        return length == sizeof(struct sockaddr_in6);
    case AF_UNIX:
        return length <= sizeof(struct sockaddr_un);
    default:
        return length <= sizeof(struct sockaddr_storage);
    }
}

int address_copy_out(const struct file *socket, const struct sockaddr_storage *given,
                     socklen_t length, void *address, socklen_t *size)
{
    if (!is_valid_length(socket->family, length) || (length && given->ss_family != socket->family))
        return -EPROTO;
    if (address) {
        memcpy(address, given, smaller(*size, length));
        *size = length;
    }
    return 0;
}

union internet_address {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static union internet_address aligned_copy(const void *address, socklen_t size)
{
    union internet_address copy = {.v6 = {0}};

    if (size)
        memcpy(&copy, address, smaller(size, sizeof copy));
    return copy;
}

uint16_t address_port(const void *address, socklen_t size)
{
    struct sockaddr_in start = aligned_copy(address, size).v4;

    return start.sin_family == AF_INET || start.sin_family == AF_INET6 ? start.sin_port : 0;
}

uint16_t loopback_port(const void *address, socklen_t size)
{
    union internet_address given = aligned_copy(address, size);
    const struct in6_addr *v6 = &given.v6.sin6_addr;
    const uint8_t *v4 = (const uint8_t *)&given.v4.sin_addr;
    /* Linux takes an address of zeroes for the loopback. */
    bool is_loopback = given.v4.sin_family == AF_INET
                           ? v4[0] == IN_LOOPBACKNET || !given.v4.sin_addr.s_addr
                           : IN6_IS_ADDR_LOOPBACK(v6) || IN6_IS_ADDR_UNSPECIFIED(v6) ||
                                 (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);

    return is_loopback ? address_port(address, size) : 0;
}
