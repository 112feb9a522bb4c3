/* lwIP's one interface, over the queues to the network's server. */
#ifndef LWIP_INTERFACE_H
#define LWIP_INTERFACE_H

#include <stdbool.h>
#include <stdint.h>

/* Returns false in an enclave that has no queues. It may be called again. */
bool interface_start(void);
bool interface_poll(void);

/* Addresses are in the wire's byte order. */
uint32_t interface_address(void);
bool interface_is_own(uint32_t address);
bool interface_reaches(uint32_t address);
bool interface_has_room(uint32_t packets);

#endif
