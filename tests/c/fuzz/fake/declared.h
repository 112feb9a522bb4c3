/* The fuzzed system declares no feature, so their calls must all be refused. */
#define WITH_NAMES       0
#define WITH_CHANNELS    0
#define WITH_ATOMIC      0
#define WITH_THREADS     0
#define WITH_SPOOL       0
#define WITH_WINDOWS     0
#define WITH_REGISTERS   0
#define WITH_LOG         0
#define WITH_SMMU        0
#define WITH_BUS         0
#define WITH_ATTESTATION 0
#define WITH_SUPERVISION 0
#define WITH_RESTART     0
#define WITH_VAULT       0
#define WITH_UPDATES     0
#define WITH_CALLS       0
#ifndef WITH_RECEIVERS
#define WITH_RECEIVERS 0
#endif
