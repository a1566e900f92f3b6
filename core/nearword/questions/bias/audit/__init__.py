"""A bias audit: its findings, and the page that a reviewer reads."""

from nearword.questions.bias.audit.findings import Audit, audit

__all__ = ["Audit", "audit"]
