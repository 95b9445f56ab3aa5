"""Confinement on Linux: Landlock for files, and seccomp for everything else.

Seccomp passes the calls that neither can judge to the warden, whose broker answers them.
"""
