"""The plumbing of `sentcomp compress`: input streams, hosts and output formats."""
