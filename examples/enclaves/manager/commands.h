#ifndef COMMANDS_H
#define COMMANDS_H

#include <mbedtls/x509_crt.h>
#include <stdbool.h>

#define REPLY_SIZE 1024

/* Carries out one line. `own` is the certificate of the connection that it came over. */
void run_command(const char *line, bool is_from_operator, const mbedtls_x509_crt *own,
                 char reply[REPLY_SIZE]);

#endif
