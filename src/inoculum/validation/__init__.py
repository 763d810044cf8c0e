"""Nested validation, choosing and blending, intervals. Nothing of any one family."""
