/*
 * notary NONCE: prints a statement for `ringmaster verify`. A product would get a new nonce from
 * its server each time.
 */
#include <ringmaster/attest.h>
#include <stdio.h>

static int digit(char hexadecimal)
{
    return hexadecimal <= '9' ? hexadecimal - '0' : (hexadecimal | ' ') - 'a' + 10;
}

int main(int argc, char **argv)
{
    static struct rm_statement statement;
    static char text[2 * sizeof statement + 1];
    uint8_t nonce[RM_NONCE_SIZE] = {0};

    for (size_t i = 0; argc > 1 && i < 2 * sizeof nonce && argv[1][i]; i++)
        nonce[i / 2] |= (uint8_t)(digit(argv[1][i]) << (i % 2 ? 0 : 4));
    int status = rm_attest(nonce, &statement);

    if (status < 0)
        return status;
    for (size_t i = 0; i < sizeof statement; i++)
        (void)snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)&statement)[i]);
    rm_printf("statement: %s signed\n", text);
    for (;;)
        rm_wait_period();
}
