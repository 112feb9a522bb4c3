/*
 * Tries every value on every chip of a shared bus, and says what the server has let through.
 * Then it drives the chip that it may, once in each period.
 */
#include <ringmaster/bus.h>

#define CHIPS  4
#define VALUES 16

int main(int argc, char **argv)
{
    int drive = rm_bus_open("pins/drive");
    uint32_t own_chip = 0;

    for (uint32_t chip = 0; chip < CHIPS; chip++) {
        struct rm_bus_result result = {0};
        int transfers = 0;

        for (uint32_t value = 0; value < VALUES; value++) {
            int status = rm_bus_submit(drive, chip, value);

            /* `check` has proven that the transfer ends before the next job. */
            rm_wait_period();
            transfers += status == 0 && rm_bus_result(drive, chip, &result) == 0;
        }
        if (transfers)
            own_chip = chip;
        if (argc && transfers)
            rm_printf("%s: chip %u took %d values, up to %u\n", argv[0], chip, transfers,
                      result.value);
    }
    for (;; rm_wait_period())
        rm_bus_submit(drive, own_chip, 0);
}
