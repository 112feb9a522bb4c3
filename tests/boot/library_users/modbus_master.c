/* A Modbus RTU master on the enclave's own UART. It prints what its slave answers. */
#include <errno.h>
#include <modbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#define SLAVE     17
#define REGISTERS 120

static modbus_t *bus;

static int checked(int result, const char *step)
{
    if (result < 0) {
        printf("cannot %s: %s\n", step, modbus_strerror(errno));
        exit(EXIT_FAILURE);
    }
    return result;
}

static void show_line(void)
{
    int port = modbus_get_socket(bus);
    struct termios modes;

    checked(tcgetattr(port, &modes), "read the modes");
    checked(tcdrain(port), "drain");
    printf("line: terminal=%d at_19200=%d even=%d\n", isatty(port), cfgetospeed(&modes) == B19200,
           (modes.c_cflag & (PARENB | PARODD)) == PARENB);
}

int main(void)
{
    uint16_t values[REGISTERS];
    uint8_t coils[3];
    long sum = 0;

    bus = modbus_new_rtu("/dev/uart1", 19200, 'E', 8, 1);
    checked(modbus_set_slave(bus, SLAVE), "choose the slave");
    /* The emulator's clock races while the machine is idle, and the slave's doesn't. */
    checked(modbus_set_response_timeout(bus, 600, 0), "set a timeout");
    checked(modbus_set_byte_timeout(bus, 600, 0), "set a timeout");
    checked(modbus_connect(bus), "connect");
    checked(modbus_flush(bus), "flush");
    show_line();

    int count = checked(modbus_read_registers(bus, 0, REGISTERS, values), "read registers");

    for (int i = 0; i < count; i++)
        sum += values[i]++;
    checked(modbus_write_registers(bus, REGISTERS, count, values), "write registers");
    checked(modbus_read_bits(bus, 0, 3, coils), "read coils");
    printf("read: count=%d sum=%ld coils=%d%d%d\n", count, sum, coils[0], coils[1], coils[2]);

    int refused = modbus_read_registers(bus, 9000, 1, values) < 0 && errno == EMBXILADD;
    int damaged = modbus_read_input_registers(bus, 0, 1, values) < 0 && errno == EMBBADCRC;

    checked(modbus_set_slave(bus, SLAVE + 1), "choose an absent slave");
    checked(modbus_set_response_timeout(bus, 0, 50000), "set a timeout");
    int silent = modbus_read_registers(bus, 0, 1, values) < 0 && errno == ETIMEDOUT;

    printf("errors: refused=%d damaged=%d silent=%d\n", refused, damaged, silent);
    modbus_close(bus);
    modbus_free(bus);
    return 0;
}
