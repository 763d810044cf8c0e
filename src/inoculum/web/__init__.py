"""The browser app: widgets only. No statistics."""
