/* Mbed TLS includes this, and needs nothing from it here. */
