"""The pair methods. A module in `sites` or `profiles` that defines a named Method registers it."""

from coevo.methods.base import Job, Method, option

__all__ = ["Job", "Method", "option"]
