"""Whoever is waiting while a registry is asked. By default there is nobody, and requests are silent.

Requests are made in many places and in several threads, so a program says once who hears of them all.
"""

from collections.abc import Callable

on_slow: Callable[[str], None] | None = None  # Hears the name of each host that is slow to answer, once.
show_page: Callable[[str, str], None] | None = None  # Shows a person who can open it a service's name and a URL.
