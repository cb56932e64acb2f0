"""From a name, a path or a config entry to something that a worker can call."""
