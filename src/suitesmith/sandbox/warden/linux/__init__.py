"""Confinement on Linux: Landlock for files, and seccomp for everything else.

If neither can decide whether a system call is safe, seccomp passes it to the warden's broker.
"""
