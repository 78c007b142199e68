"""The entry point of a Pelican build. The audit runs in a worker process."""
