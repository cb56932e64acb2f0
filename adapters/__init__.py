"""The bundled backends. Each has its declarations in a YAML file of the same name."""
