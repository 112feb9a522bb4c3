# What the host port takes from the secure OS, to run a whole system.
