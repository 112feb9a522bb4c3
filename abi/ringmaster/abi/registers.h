/* Accesses to a device that its owner drives. */
#ifndef RINGMASTER_ABI_REGISTERS_H
#define RINGMASTER_ABI_REGISTERS_H

/* In an offset, it makes the access a write. */
#define RM_REGISTER_WRITE 0x80000000U

#define RM_MOST_REGISTER_ACCESSES 5

#endif
