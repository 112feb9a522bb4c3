/* Stands in for a system's own, on which the layout of no structure depends. */
#pragma once

#define WITH_SUPERVISION 1
#define WITH_UPDATES     1
