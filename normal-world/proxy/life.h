/* The process that serves one life of an enclave. The enclave can take it over. */
#ifndef PROXY_LIFE_H
#define PROXY_LIFE_H

#include "sandbox.h"

/* Its exit status once the enclave has restarted. */
#define LIFE_OVER 3

/*
 * Call it as root, in a child of the keeper. It writes one byte to the pipe `news` when the enclave
 * has its rings, and another if the program ends. `clerk` is for attributes_change.
 */
__attribute__((noreturn)) void life_serve(const struct sandbox *sandbox, int news, int clerk);

#endif
