/*
 * Read before upstream's TLS 1.2 client. Mbed TLS 3.6.6 offers RSA-PSS, as TLS 1.3 needs, and can
 * verify it in TLS 1.2, but its list for that version lacks it. So it refuses most RSA servers.
 */
#include "ssl_misc.h"

#define mbedtls_ssl_sig_alg_is_supported(ssl, algorithm)                                           \
    (mbedtls_ssl_sig_alg_is_supported(ssl, algorithm) ||                                           \
     ((algorithm) >= MBEDTLS_TLS1_3_SIG_RSA_PSS_RSAE_SHA256 &&                                     \
      (algorithm) <= MBEDTLS_TLS1_3_SIG_RSA_PSS_RSAE_SHA512))
