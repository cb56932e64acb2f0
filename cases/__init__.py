"""The bundled suites. Each file or folder here is builtin:NAME."""
