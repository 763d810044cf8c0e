"""The command line: arguments in, tables and notes out. No statistics."""
