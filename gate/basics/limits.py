"""Every size limit. They lie far above real use, and past one the gate refuses at once."""

MIB = 1 << 20

FILE_BYTES = 4 * MIB
LOCKFILE_BYTES = 256 * MIB
NESTING = 200
YAML_VALUES = 500_000  # with aliases expanded
YAML_VALUE_LENGTH = 64  # a longer text counts as several values

SERVER_BYTES = 64 * MIB
SERVER_CONTAINERS = 2_000_000  # objects and arrays in one message: each costs far more memory than its two bytes
TOOLS = 50_000
PAGES = 1_000
RELISTINGS = 100
