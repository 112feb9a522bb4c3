/* OP-TEE's kit asks for a file of this name. */
#include "../work.h"

#define TA_UUID       SERVER_UUID
#define TA_FLAGS      0
#define TA_STACK_SIZE 4096
#define TA_DATA_SIZE  32768
