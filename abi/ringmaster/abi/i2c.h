#ifndef RINGMASTER_ABI_I2C_H
#define RINGMASTER_ABI_I2C_H

/* The first byte of each read from an I2C master. */
enum rm_i2c_status {
    RM_I2C_DONE,
    RM_I2C_BUSY,
    RM_I2C_NO_ANSWER,
    RM_I2C_CLOCK_HELD,
};

#endif
