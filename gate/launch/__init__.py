"""From a server's entry to something that can be started: variables, origins and digests."""
