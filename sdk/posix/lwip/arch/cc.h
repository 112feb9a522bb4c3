/* What lwIP asks of its platform. */
#ifndef LWIP_ARCH_CC_H
#define LWIP_ARCH_CC_H

#include <stdint.h>
#include <stdlib.h>

#include "../../../lib/link.h"

uint32_t interface_random(void);
int streams_have_room(void);

#define LWIP_RAND()                  interface_random()
#define LWIP_CHKSUM(bytes, size)     rm_link_sum(0, bytes, (size_t)(size))
#define LWIP_PLATFORM_DIAG(message)  ((void)0)
#define LWIP_PLATFORM_ASSERT(reason) __builtin_trap()

#define lwip_htons(number) WIRE16(number)
#define lwip_htonl(number) WIRE32(number)
#define LWIP_DONT_PROVIDE_BYTEORDER_FUNCTIONS

#endif
