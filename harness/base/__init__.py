"""Errors, files and text: what every other folder needs, and nothing about kernels."""

from .errors import Absent, FieldError, InputError, Unavailable, Unsupported, nearest, suggest
from .files import cache_folder, ensure_writable, locked, source_digest, within, write_atomically
from .problems import Problems
from .text import counted, listed, printable, printable_lines
from .version import VERSION
