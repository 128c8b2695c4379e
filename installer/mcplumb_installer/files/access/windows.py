"""Access to files on Windows, where a mode says nothing about other users."""

import ctypes
import sys
from ctypes import wintypes
from functools import cache
from pathlib import Path

from mcplumb_installer.files.access import lists

assert sys.platform == "win32"

_ACCESS_LIST = 4  # DACL_SECURITY_INFORMATION, the one part of a security descriptor that we read or write.
_SDDL_REVISION = 1
_LONGEST_DESCRIPTOR = 2**17
_TOKEN_QUERY = 8
_TOKEN_USER = 1
_OUR_PROCESS = wintypes.HANDLE(-1)

_kernel = ctypes.WinDLL("kernel32")
_security = ctypes.WinDLL("advapi32")


def is_owner_only(path: Path) -> bool:
    """Whether no other user can open the file."""
    return lists.admits_only(_our_user(), access_list(path))


def restrict(path: Path) -> None:
    """Keep every other user out of a file."""
    set_access_list(path, lists.only_for(_our_user()))


def copy_access(original: Path, copy: Path) -> None:
    """Give `copy` the access list of `original`, in place of the one that it inherited from its folder."""
    if descriptor := _descriptor(original):
        _security.SetFileSecurityW(str(copy), _ACCESS_LIST, descriptor)


def access_list(path: Path) -> str:
    """A file's list as text. Empty where the file system has no lists."""
    text = wintypes.LPWSTR()
    if descriptor := _descriptor(path):
        convert = _security.ConvertSecurityDescriptorToStringSecurityDescriptorW
        convert(descriptor, _SDDL_REVISION, _ACCESS_LIST, ctypes.byref(text), None)
    return _taken(text)


def set_access_list(path: Path, text: str) -> None:
    """Does nothing where the file system has no lists."""
    descriptor = wintypes.LPVOID()
    convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    if convert(text, _SDDL_REVISION, ctypes.byref(descriptor), None):
        _security.SetFileSecurityW(str(path), _ACCESS_LIST, descriptor)
        _kernel.LocalFree(descriptor)


def _descriptor(path: Path) -> "ctypes.Array[ctypes.c_char] | None":
    descriptor = ctypes.create_string_buffer(_LONGEST_DESCRIPTOR)
    length = wintypes.DWORD()
    found = _security.GetFileSecurityW(str(path), _ACCESS_LIST, descriptor, len(descriptor), ctypes.byref(length))
    return descriptor if found else None


@cache
def _our_user() -> str:
    """The security identifier of the user that we run as."""
    token = wintypes.HANDLE()
    record = (wintypes.LPVOID * 32)()  # TOKEN_USER, which begins with a pointer to the identifier.
    length = wintypes.DWORD()
    text = wintypes.LPWSTR()
    _security.OpenProcessToken(_OUR_PROCESS, _TOKEN_QUERY, ctypes.byref(token))
    if _security.GetTokenInformation(token, _TOKEN_USER, record, ctypes.sizeof(record), ctypes.byref(length)):
        _security.ConvertSidToStringSidW(wintypes.LPVOID(record[0]), ctypes.byref(text))
    _kernel.CloseHandle(token)
    return _taken(text)


def _taken(text: wintypes.LPWSTR) -> str:
    """Text that Windows allocated for us, which this frees."""
    content = text.value or ""
    _kernel.LocalFree(text)
    return content
