"""Plumbing that every layer uses: errors, safe writes, parallel work."""
