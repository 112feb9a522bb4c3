#include "../tls-keys/identity.c" // NOLINT(bugprone-suspicious-include): one copy serves both
